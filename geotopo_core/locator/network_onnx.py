"""The trained network as an ONNX graph."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..photos.session import Session, open_session
from .network import Network
from .rbm import RBM

_OPSET, _IR_VERSION = 17, 8
# Kept apart from the networks, which thus stay plain data that can be copied or sent to a worker.
_sessions: WeakKeyDictionary[Network, dict[str, Session]] = WeakKeyDictionary()


def session_for(network: Network, device: str) -> Session:
    """ONNX Runtime with the network's weights as they were at the first call."""
    opened = _sessions.setdefault(network, {})
    if device not in opened:
        # More threads would fight with those of the matrix products between two runs.
        opened[device] = open_session(to_onnx(network), device, n_threads=1)
    return opened[device]


def to_onnx(network: Network) -> bytes:
    """Inputs `visual` and `tags`, as far as the network has them, each with an (n, 1) flag `has_visual` or
    `has_tags`. Outputs `code` (eq. 1) and `words` (eq. 2). All are float32.
    """
    from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

    nodes: list[NodeProto] = []
    constants: list[TensorProto] = []

    def apply(operator: str, *operands: str | np.ndarray, name: str = "", **attributes: Any) -> str:
        name, names = name or f"{operator.lower()}_{len(nodes)}", []
        for operand in operands:
            if not isinstance(operand, str):
                constants.append(numpy_helper.from_array(operand, f"constant_{len(constants)}"))
            names.append(operand if isinstance(operand, str) else constants[-1].name)
        nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def up(layer: RBM, centred: str, name: str = "") -> str:
        inputs = apply("Gemm", centred, layer.visible_scale[:, None] * layer.weights, layer.hidden_bias)
        return apply("Softmax" if layer.n_draws else "Sigmoid", inputs, name=name)

    def port(name: str, width: int) -> ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["photos", width])

    inputs, parts, start = [], [], 0
    for name, stack in network.stacks.items():
        inputs += [port(name, len(stack[0].weights)), port(f"has_{name}", 1)]
        values, stop = name, start + len(stack[-1].hidden_bias)
        for layer in stack:
            values = up(layer, apply("Sub", values, layer.visible_mean))
        parts.append(
            apply("Mul", apply("Sub", values, network.joint.visible_mean[start:stop]), f"has_{name}")
        )
        start = stop
    code = up(network.joint, apply("Concat", *parts, axis=1), "code")
    up(network.top, apply("Sub", code, network.top.visible_mean), "words")
    outputs = [
        port(name, width) for name, width in zip(("code", "words"), network.top.weights.shape, strict=True)
    ]
    graph = helper.make_graph(nodes, "ghbdbn", inputs, outputs, constants)
    model = helper.make_model(
        graph,
        producer_name="geotopo",
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid("", _OPSET)],
    )
    return model.SerializeToString()
