"""Offline fetal health assessment. Decision support, not a certified medical device."""

import os

# onnxruntime reads this once, at import, and otherwise reports usage over the network.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__version__ = "0.1.0"
