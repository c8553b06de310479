"""Inception-v3 (Szegedy et al. 2016) up to its pooled output, as an ONNX graph.

The graph takes RGB bytes of shape (n, 299, 299, 3) and gives (n, 2048) floats.
"""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from .graphs import FloatGraph, Int8Graph, Tensor

# Written by scripts/calibrate_int8.py: a convolution a line, with each channel's range in tenths.
RANGES = Path(__file__).with_name("int8_ranges.txt")


def inception_onnx(weights: Path, precision: str) -> bytes:
    """Return the network in "float32", "float16" or "int8", from timm's safetensors file."""
    tensors = load_file(weights)
    if precision != "int8":
        return build(FloatGraph(tensors, precision))
    lines = map(str.split, RANGES.read_text(encoding="ascii").splitlines())
    return build(Int8Graph(tensors, {name: np.array(tenths, float) / 10 for name, *tenths in lines}))


def build(graph: FloatGraph) -> bytes:
    """Add the network's layers to an empty graph, and return the serialised model."""
    x = graph.conv(graph.pixels(), "Conv2d_1a_3x3", stride=2, padded=False)
    x = graph.conv(graph.conv(x, "Conv2d_2a_3x3", padded=False), "Conv2d_2b_3x3")
    x = graph.conv(graph.max_pool(x), "Conv2d_3b_1x1")
    x = graph.max_pool(graph.conv(x, "Conv2d_4a_3x3", padded=False))
    for block in ("5b", "5c", "5d"):
        x = _mixed_block(graph, x, block, {"5x5": 2, "3x3dbl": 3})
    x = _reduction_block(graph, x, "6a", {"3x3": 1, "3x3dbl": 3})
    for block in ("6b", "6c", "6d", "6e"):
        x = _mixed_block(graph, x, block, {"7x7": 3, "7x7dbl": 5})
    x = _reduction_block(graph, x, "7a", {"3x3": 2, "7x7x3": 4})
    for block in ("7b", "7c"):
        x = _mixed_block(graph, x, block, {"3x3": 2, "3x3dbl": 3}, forked=True)
    return graph.finish(x)


def _mixed_block(
    graph: FloatGraph, x: Tensor, block: str, depths: dict[str, int], *, forked: bool = False
) -> Tensor:
    """Add a block that keeps the grid size. A forked branch ends in two convolutions side by side."""
    prefix = f"Mixed_{block}.branch"
    branches = [graph.conv(x, f"{prefix}1x1")]
    for branch, depth in depths.items():
        stem = _stem(graph, x, prefix + branch, depth)
        branches += [graph.conv(stem, f"{prefix}{branch}_{depth}{end}") for end in ("ab" if forked else [""])]
    return graph.concat([*branches, graph.pooled_conv(x, f"{prefix}_pool")])


def _reduction_block(graph: FloatGraph, x: Tensor, block: str, depths: dict[str, int]) -> Tensor:
    """Add a block that halves the grid."""
    branches = []
    for branch, depth in depths.items():
        name = f"Mixed_{block}.branch{branch}"
        last = f"{name}_{depth}" if depth > 1 else name
        branches.append(graph.conv(_stem(graph, x, name, depth), last, stride=2, padded=False))
    return graph.concat([*branches, graph.max_pool(x)])


def _stem(graph: FloatGraph, x: Tensor, name: str, depth: int) -> Tensor:
    """Add a branch without its last convolution."""
    for layer in range(1, depth):
        x = graph.conv(x, f"{name}_{layer}")
    return x
