"""One pass of the network over one canvas."""

from typing import NamedTuple

import numpy as np
import onnxruntime

from gravida.anatomy import ANATOMIES, BRAIN_PLANES
from gravida.geometry import Floats
from gravida.observer.canvas import Canvas

INT8_FILE = "observer.onnx"
FEATURE_STRIDE = 8


class Observation(NamedTuple):
    """What the network saw on `canvas`.

    `anatomy` (6) and `brain_plane` (4) are probabilities, `oblique` and `maps` (10, 56, 72) are
    logits. `features` (48, 28, 36) are for pooling under masks, and `pooled` (192) sums up the
    whole picture.
    """

    canvas: Canvas
    anatomy: Floats
    brain_plane: Floats
    oblique: float
    maps: Floats
    features: Floats
    pooled: Floats


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max())
    return np.asarray(odds / odds.sum())


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))


class Observer:
    """Safe to share between threads. Each pass takes one core: frames split better than layers."""

    def __init__(self, onnx: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])

    def observe(self, canvas: Canvas) -> Observation:
        outputs = self._session.run(None, {"grey": canvas.pixels[None, None]})
        names, maps, features, pooled = (output[0] for output in outputs)
        anatomy = softmax(names[: len(ANATOMIES)])
        brain_plane = softmax(names[len(ANATOMIES) :][: len(BRAIN_PLANES)])
        return Observation(canvas, anatomy, brain_plane, float(names[-1]), maps, features, pooled)
