"""Convert the trained deep belief network to an ONNX graph."""

from ...photos.onnx_graph import OnnxGraph, port
from .belief_network import BeliefNetwork
from .rbm import RBM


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
        centred = graph.node("Sub", values, network.joint.visible_mean[start:stop])
        parts.append(graph.node("Mul", centred, f"has_{name}"))
        start = stop
    code = up(network.joint, graph.node("Concat", *parts, axis=1), "code")
    up(network.top, graph.node("Sub", code, network.top.visible_mean), "words")
    n_units, n_words = network.top.weights.shape
    return graph.serialised(inputs, [port("code", ["photos", n_units]), port("words", ["photos", n_words])])
