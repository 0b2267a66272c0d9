"""Offline fetal health assessment. Decision support, not a certified medical device."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# onnxruntime reads this once, at import, and otherwise reports usage over the network.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__version__ = "0.1.0"
__all__ = ["Assessment", "assess", "inspect"]

if TYPE_CHECKING:
    from gravida.assessment.record import Assessment
    from gravida.assessment.run import assess
    from gravida.planes.stream import inspect
else:
    # Loaded on first use, so that every command does not wait for the image libraries.
    _HOMES = {
        "Assessment": "assessment.record",
        "assess": "assessment.run",
        "inspect": "planes.stream",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'gravida' has no attribute {name!r}")
        return getattr(import_module(f"gravida.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted([*globals(), *__all__])
