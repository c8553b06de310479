"""Convert the trained deep belief network to an ONNX graph."""

from weakref import WeakKeyDictionary

from ...photos.onnx_graph import OnnxGraph, port
from ...photos.session import Session, open_session
from .belief_network import BeliefNetwork
from .rbm import RBM

# Kept apart from the networks, which thus stay plain data that can be copied or sent to a worker.
_sessions: WeakKeyDictionary[BeliefNetwork, dict[str, Session]] = WeakKeyDictionary()


def session_for(network: BeliefNetwork, device: str) -> Session:
    """Return a cached ONNX Runtime session, with the weights that the network had at the first call."""
    opened = _sessions.setdefault(network, {})
    if device not in opened:
        opened[device] = open_session(to_onnx(network), device)
    return opened[device]


def to_onnx(network: BeliefNetwork) -> bytes:
    """Return the model with float32 outputs `code` (eq. 1) and `words` (eq. 2).

    Its inputs are `visual` and `tags`, if the network has them, each with an (n, 1) flag such as `has_tags`.
    """
    graph = OnnxGraph()

    def up(layer: RBM, centred: str, name: str = "") -> str:
        inputs = graph.node("Gemm", centred, layer.visible_scale[:, None] * layer.weights, layer.hidden_bias)
        return graph.node("Softmax" if layer.n_draws else "Sigmoid", inputs, name=name)

    inputs, parts, start = [], [], 0
    for name, stack in network.stacks.items():
        inputs += [port(name, ["photos", len(stack[0].weights)]), port(f"has_{name}", ["photos", 1])]
        values, stop = name, start + len(stack[-1].hidden_bias)
        for layer in stack:
            values = up(layer, graph.node("Sub", values, layer.visible_mean))
        parts.append(
            graph.node(
                "Mul", graph.node("Sub", values, network.joint.visible_mean[start:stop]), f"has_{name}"
            )
        )
        start = stop
    code = up(network.joint, graph.node("Concat", *parts, axis=1), "code")
    up(network.top, graph.node("Sub", code, network.top.visible_mean), "words")
    n_units, n_words = network.top.weights.shape
    return graph.serialised(inputs, [port("code", ["photos", n_units]), port("words", ["photos", n_words])])
