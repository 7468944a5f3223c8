"""Pretrained networks that turn pictures and texts into vectors. See docs/embeddings.md."""

import os

# ONNX Runtime reports its use to its maker unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
