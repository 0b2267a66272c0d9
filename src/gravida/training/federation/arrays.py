"""Networks, INT8 graphs and files as the named arrays that cross the wire."""

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn

from gravida.training.federation.wire import Arrays


def weights_of(network: nn.Module) -> Arrays:
    """Every weight and batch-norm statistic. The batch counters are unused and stay behind."""
    state = network.state_dict()
    return {k: v.cpu().numpy().copy(order="C") for k, v in state.items() if v.is_floating_point()}


def set_weights(network: nn.Module, weights: Arrays) -> None:
    tensors = {name: torch.tensor(array) for name, array in weights.items()}
    network.load_state_dict(network.state_dict() | tensors)


def constants_of(graph: bytes) -> Arrays:
    """An INT8 graph's weights, scales and zero points."""
    constants = onnx.load_from_string(graph).graph.initializer
    return {constant.name: numpy_helper.to_array(constant) for constant in constants}


def with_constants(graph: bytes, constants: Arrays) -> bytes:
    model = onnx.load_from_string(graph)
    for constant in model.graph.initializer:
        constant.CopyFrom(numpy_helper.from_array(constants[constant.name], constant.name))
    return bytes(model.SerializeToString())


def as_arrays(files: dict[str, bytes]) -> Arrays:
    return {name: np.frombuffer(content, np.uint8) for name, content in files.items()}
