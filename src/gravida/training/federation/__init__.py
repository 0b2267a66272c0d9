"""Train the observer across hospitals on Flower. Only weights and counts leave a site."""

import os

# Flower reads these at import, and otherwise reports usage, looks for updates and installs code.
os.environ["FLWR_TELEMETRY_ENABLED"] = "0"
os.environ["FLWR_DISABLE_UPDATE_CHECK"] = "1"
os.environ["FLWR_DISABLE_RUNTIME_DEPENDENCY_INSTALLATION"] = "1"
# gRPC would print every refused handshake, beside our own message.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
