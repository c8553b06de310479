"""Inception-v3 (Szegedy et al. 2016) up to its pooled output, as an ONNX graph.

The graph takes RGB bytes of shape (n, 299, 299, 3) and gives (n, 2048) floats.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper
from safetensors.numpy import load_file

from ..defaults.photos import INCEPTION_SIDE
from .onnx_graph import OnnxGraph, int8_steps, port

# Written by scripts/calibrate_int8.py: a convolution a line, with each channel's range in tenths.
RANGES = Path(__file__).with_name("int8_ranges.txt")
_NORM_EPSILON = 1e-3
# Before an average, a byte spans this many of the batch norm's standard deviations each way.
_UNPOOLED_RANGE = 16


@dataclass(frozen=True)
class Tensor:
    """A value in the graph. In bytes, channel c means `step[c] * (byte - zero)`, on average `mean[c]`."""

    name: str
    step: np.ndarray = field(default_factory=lambda: np.empty(0))
    mean: np.ndarray = field(default_factory=lambda: np.empty(0))
    zero: int = 0


class FloatGraph(OnnxGraph):
    """Collects nodes in "float32" or "float16". Every convolution includes its batch norm and ReLU.

    `outputs` names the value of each convolution.
    """

    def __init__(self, weights: dict[str, np.ndarray], precision: str = "float32") -> None:
        super().__init__()
        self._weights = weights
        self._type = np.dtype(precision)
        self.outputs: dict[str, str] = {}

    def pixels(self) -> Tensor:
        """Add the input, converted to channels first and to values from -1 to 1."""
        x = self.node("Transpose", "pixels", perm=[0, 3, 1, 2])
        x = self.node("Cast", x, to=helper.np_dtype_to_tensor_dtype(self._type))
        half = self._type.type(127.5)
        return Tensor(self.node("Div", self.node("Sub", x, half), half))

    def conv(self, x: Tensor, name: str, *, stride: int = 1, padded: bool = True) -> Tensor:
        kernel, bias = self._folded(name)
        return self._conv_relu(x.name, name, kernel, bias, **_window(kernel, stride, padded))

    def pooled_conv(self, x: Tensor, name: str) -> Tensor:
        """A 3 x 3 average, then the named 1 x 1 convolution.

        Both are linear, so they are swapped: the average then runs on far fewer channels.
        """
        kernel, bias = self._folded(name)
        box, window = _average(len(kernel))
        mixed = self.node("Conv", x.name, kernel.astype(self._type))
        return self._conv_relu(mixed, name, box, bias, **window)

    def max_pool(self, x: Tensor) -> Tensor:
        return replace(x, name=self.node("MaxPool", x.name, kernel_shape=[3, 3], strides=[2, 2]))

    def concat(self, parts: list[Tensor]) -> Tensor:
        return Tensor(
            self.node("Concat", *(part.name for part in parts), axis=1),
            np.concatenate([part.step for part in parts]),
            np.concatenate([part.mean for part in parts]),
        )

    def finish(self, x: Tensor) -> bytes:
        """Return the serialised model, whose output is the mean of each channel of `x`."""
        means = self.node("GlobalAveragePool", self.node("Cast", x.name, to=TensorProto.FLOAT))
        output = self.node("Flatten", means)
        if x.step.size:
            output = self.node("Mul", output, x.step.astype(np.float32))
        pixels = port("pixels", ["n", INCEPTION_SIDE, INCEPTION_SIDE, 3], np.uint8)
        return self.serialised([pixels], [port(output, ["n", None])])

    def _conv_relu(self, x: str, name: str, kernel: np.ndarray, bias: np.ndarray, **window: Any) -> Tensor:
        summed = self.node("Conv", x, kernel.astype(self._type), bias.astype(self._type), **window)
        self.outputs[name] = self.node("Relu", summed)
        return Tensor(self.outputs[name])

    def _folded(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the kernel and bias of a convolution, with its batch norm folded in."""
        gain = self._norm(name, "weight") / np.sqrt(self._norm(name, "running_var") + _NORM_EPSILON)
        bias = self._norm(name, "bias") - gain * self._norm(name, "running_mean")
        return self._weights[f"{name}.conv.weight"] * gain[:, None, None, None], bias

    def _norm(self, name: str, part: str) -> np.ndarray:
        return self._weights[f"{name}.bn.{part}"].astype(float)


class Int8Graph(FloatGraph):
    """The network with static int8 quantisation. `ranges` holds each channel's largest value.

    Every channel has its own step, which is folded into the next kernel, so pooling and concatenation move
    bytes unchanged. Clipping at zero does the work of the ReLU.
    """

    def __init__(self, weights: dict[str, np.ndarray], ranges: dict[str, np.ndarray]) -> None:
        super().__init__(weights)
        self._ranges = ranges

    def conv(self, x: Tensor, name: str, *, stride: int = 1, padded: bool = True) -> Tensor:
        if name not in self._ranges:
            return super().conv(x, name, stride=stride, padded=padded)
        kernel, bias = self._folded(name)
        out, window = self._quantisation(name), _window(kernel, stride, padded)
        if x.step.size:
            return self._int8_conv(x, kernel, bias, out, **window)
        kernel, bias = kernel / out.step[:, None, None, None], bias / out.step
        steps = self._conv_relu(x.name, name, kernel, bias, **window)
        return replace(out, name=self.node("QuantizeLinear", steps.name, np.float32(1), np.uint8(0)))

    def pooled_conv(self, x: Tensor, name: str) -> Tensor:
        kernel, bias = self._folded(name)
        centre = self._norm(name, "bias") - bias
        limit = _UNPOOLED_RANGE * np.abs(self._norm(name, "weight")) + np.abs(centre)
        mixed = self._int8_conv(x, kernel, np.zeros_like(bias), Tensor("", limit / 127, centre, zero=128))
        box, window = _average(len(kernel))
        return self._int8_conv(mixed, box, bias, self._quantisation(name), **window)

    def _quantisation(self, name: str) -> Tensor:
        """Return a layer's steps and means. A softplus approximates the mean of a normal after a ReLU."""
        spread = np.abs(self._norm(name, "weight"))
        mean = spread * np.logaddexp(0, 1.75 * self._norm(name, "bias") / spread) / 1.75
        return Tensor("", self._ranges[name] / 255, np.minimum(mean, self._ranges[name] / 2).round(3))

    def _int8_conv(
        self, x: Tensor, kernel: np.ndarray, bias: np.ndarray, out: Tensor, **window: Any
    ) -> Tensor:
        step, mean = (values.reshape(-1, kernel.shape[1]) for values in (x.step, x.mean))
        kernel = kernel * step[:, :, None, None]
        # A dead filter's unit must still leave its bias inside 32 bits.
        unit = np.maximum(int8_steps(kernel), np.abs(bias) / 2**30 + 1e-30)
        kernel /= unit[:, None, None, None]
        rounded = _round(kernel)
        # What rounding adds on average is taken out of the bias.
        rounding_bias = ((rounded - kernel).sum(axis=(2, 3)) * mean / step).sum(axis=1)
        one = np.float32(1)
        name = self.node(
            "QLinearConv",
            *(x.name, one, np.uint8(x.zero)),
            *(rounded.astype(np.int8), (unit / out.step).astype(np.float32), np.zeros(len(unit), np.int8)),
            *(one, np.uint8(out.zero)),
            np.rint(bias / unit - rounding_bias).astype(np.int32),
            **window,
        )
        return replace(out, name=name)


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


def _window(kernel: np.ndarray, stride: int, padded: bool) -> dict[str, Any]:
    shape = list(kernel.shape[2:])
    pads = [side // 2 * padded for side in shape] * 2
    return {"kernel_shape": shape, "strides": [stride] * 2, "pads": pads}


def _average(channels: int) -> tuple[np.ndarray, dict[str, Any]]:
    """Return a 3 x 3 average as a depthwise convolution, which can add a bias as well."""
    box = np.full((channels, 1, 3, 3), 1 / 9)
    return box, {"group": channels, **_window(box, 1, True)}


def _round(kernel: np.ndarray) -> np.ndarray:
    """Round so that each window keeps its sum: neighbouring pixels are alike, so the errors cancel."""
    totals = np.rint(np.cumsum(kernel.reshape(*kernel.shape[:2], -1), axis=2))
    return np.diff(totals, axis=2, prepend=0).reshape(kernel.shape)
