"""Layers of a batch-normalised convolutional network, written as ONNX nodes in floats or in bytes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from ..defaults.photos import INCEPTION_SIDE

_NORM_EPSILON = 1e-3
_OPSET, _IR_VERSION = 17, 8
_HALF_BYTE = 127.5

# Before an average, a byte spans this many of the batch norm's standard deviations each way.
_UNPOOLED_REACH = 16


@dataclass(frozen=True)
class Tensor:
    """A value in the graph. In bytes, channel c stands for `step[c] * (byte - zero)`."""

    name: str
    step: np.ndarray = field(default_factory=lambda: np.empty(0))
    zero: int = 0


class Graph(ABC):
    """Collects nodes. Every convolution includes its batch norm and ReLU."""

    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self._weights = weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    @abstractmethod
    def pixels(self) -> Tensor:
        """The input, channels first, from -1 to 1."""

    @abstractmethod
    def conv(self, x: Tensor, name: str, *, stride: int = 1, padded: bool = True) -> Tensor:
        """The named convolution."""

    @abstractmethod
    def pooled_conv(self, x: Tensor, name: str) -> Tensor:
        """A 3 x 3 average, then the named 1 x 1 convolution.

        Both are linear, so they are swapped: the average then runs on far fewer channels.
        """

    @abstractmethod
    def _channel_means(self, x: Tensor) -> str:
        """Each channel's mean in float32."""

    def max_pool(self, x: Tensor) -> Tensor:
        return replace(x, name=self._node("MaxPool", x.name, kernel_shape=[3, 3], strides=[2, 2]))

    def concat(self, parts: list[Tensor]) -> Tensor:
        return Tensor(
            self._node("Concat", *(part.name for part in parts), axis=1),
            np.concatenate([part.step for part in parts]),
        )

    def finish(self, x: Tensor) -> bytes:
        """The model whose output is the mean of each channel of `x`."""
        output = self._node("Flatten", self._channel_means(x))
        shape = ["n", INCEPTION_SIDE, INCEPTION_SIDE, 4]
        graph = helper.make_graph(
            self._nodes,
            "geotopo",
            [helper.make_tensor_value_info("pixels", TensorProto.UINT8, shape)],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["n", None])],
            self._constants,
        )
        opsets = [helper.make_opsetid("", _OPSET)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION).SerializeToString()

    def _node(self, operator: str, *inputs: str | np.ndarray | np.generic, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: np.ndarray | np.generic) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def _folded(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The kernel and bias that do the work of a convolution and its batch norm."""
        gain = self._norm(name, "weight") / np.sqrt(self._norm(name, "running_var") + _NORM_EPSILON)
        bias = self._norm(name, "bias") - gain * self._norm(name, "running_mean")
        kernel = self._weights[f"{name}.conv.weight"] * gain[:, None, None, None]
        # The fast byte kernels take four channels at a time, so the pixels have a fourth that counts for 0.
        return np.pad(kernel, [(0, 0), (0, -kernel.shape[1] % 4), (0, 0), (0, 0)]), bias

    def _norm(self, name: str, part: str) -> np.ndarray:
        return self._weights[f"{name}.bn.{part}"].astype(float)


def _window(kernel: np.ndarray, stride: int, padded: bool) -> dict[str, list[int]]:
    shape = list(kernel.shape[2:])
    return {
        "kernel_shape": shape,
        "strides": [stride] * 2,
        "pads": [side // 2 * padded for side in shape] * 2,
    }


class FloatGraph(Graph):
    """The network as it was trained, in "float32" or "float16". `outputs` names each layer's value."""

    def __init__(self, weights: dict[str, np.ndarray], precision: str) -> None:
        super().__init__(weights)
        self._type = np.dtype(precision)
        self.outputs: dict[str, str] = {}

    def pixels(self) -> Tensor:
        x = self._node("Transpose", "pixels", perm=[0, 3, 1, 2])
        x = self._node("Cast", x, to=helper.np_dtype_to_tensor_dtype(self._type))
        half = self._type.type(_HALF_BYTE)
        return Tensor(self._node("Div", self._node("Sub", x, half), half))

    def conv(self, x: Tensor, name: str, *, stride: int = 1, padded: bool = True) -> Tensor:
        kernel, bias = (values.astype(self._type) for values in self._folded(name))
        return self._relu(self._node("Conv", x.name, kernel, bias, **_window(kernel, stride, padded)), name)

    def pooled_conv(self, x: Tensor, name: str) -> Tensor:
        kernel, bias = (values.astype(self._type) for values in self._folded(name))
        mixed = self._node("Conv", x.name, kernel)
        box = np.full((len(kernel), 1, 3, 3), 1 / 9, self._type)
        pooled = self._node("Conv", mixed, box, bias, group=len(box), **_window(box, 1, True))
        return self._relu(pooled, name)

    def _relu(self, x: str, name: str) -> Tensor:
        self.outputs[name] = self._node("Relu", x)
        return Tensor(self.outputs[name])

    def _channel_means(self, x: Tensor) -> str:
        return self._node("GlobalAveragePool", self._node("Cast", x.name, to=TensorProto.FLOAT))


class Int8Graph(Graph):
    """The network in bytes. `ranges` holds the largest value of each convolution's channels.

    Every channel has a step of its own, which is folded into the next kernel, so pooling and joining
    move bytes unchanged. A byte's lower end does the work of the ReLU.
    """

    def __init__(self, weights: dict[str, np.ndarray], ranges: dict[str, np.ndarray]) -> None:
        super().__init__(weights)
        self._steps = {name: tops / 255 for name, tops in ranges.items()}

    def pixels(self) -> Tensor:
        return Tensor(self._node("Transpose", "pixels", perm=[0, 3, 1, 2]), np.full(4, 1 / _HALF_BYTE), 128)

    def conv(self, x: Tensor, name: str, *, stride: int = 1, padded: bool = True) -> Tensor:
        kernel, bias = self._folded(name)
        if x.zero:
            # The pixels' middle lies half a step below their zero.
            bias = bias + kernel.sum(axis=(1, 2, 3)) * x.step[0] / 2
        return self._conv(x, kernel, bias, self._steps[name], **_window(kernel, stride, padded))

    def pooled_conv(self, x: Tensor, name: str) -> Tensor:
        kernel, bias = self._folded(name)
        reach = _UNPOOLED_REACH * np.abs(self._norm(name, "weight")) + np.abs(self._norm(name, "bias") - bias)
        mixed = self._conv(x, kernel, np.zeros_like(bias), reach / 127, zero=128)
        box = np.full((len(kernel), 1, 3, 3), 1 / 9)
        return self._conv(mixed, box, bias, self._steps[name], group=len(box), **_window(box, 1, True))

    def _channel_means(self, x: Tensor) -> str:
        means = self._node("GlobalAveragePool", self._node("Cast", x.name, to=TensorProto.FLOAT))
        return self._node("Mul", means, x.step.astype(np.float32)[:, None, None])

    def _conv(
        self, x: Tensor, kernel: np.ndarray, bias: np.ndarray, step: np.ndarray, zero: int = 0, **window: Any
    ) -> Tensor:
        kernel = kernel * x.step.reshape(-1, kernel.shape[1], 1, 1)
        # A dead filter's unit must still leave its bias inside 32 bits.
        unit = np.maximum(_finest_unit(kernel), np.abs(bias) / 2**30 + 1e-30)
        one = np.float32(1)
        name = self._node(
            "QLinearConv",
            *(x.name, one, np.uint8(x.zero)),
            _round(kernel / unit[:, None, None, None]).astype(np.int8),
            *((unit / step).astype(np.float32), np.zeros(len(unit), np.int8)),
            *(one, np.uint8(zero)),
            np.rint(bias / unit).astype(np.int32),
            **window,
        )
        return Tensor(name, step, zero)


def _finest_unit(kernel: np.ndarray) -> np.ndarray:
    """The smallest step for each filter's weights that gives the same sums on every processor.

    Without VNNI, x86 adds the products of two neighbouring channels in 16 bits, which saturate
    once the two weights add up to more than 128. Rounding moves a weight by less than 1.
    """
    pairs = np.add.reduceat(kernel, np.arange(0, kernel.shape[1], 2), axis=1)
    return np.maximum(np.abs(kernel).max(axis=(1, 2, 3)), np.abs(pairs).max(axis=(1, 2, 3))) / 126


def _round(kernel: np.ndarray) -> np.ndarray:
    """Round so that each window keeps its sum: neighbouring pixels are alike, so the errors cancel."""
    totals = np.rint(np.cumsum(kernel.reshape(*kernel.shape[:2], -1), axis=2))
    return np.diff(totals, axis=2, prepend=0).reshape(kernel.shape)
