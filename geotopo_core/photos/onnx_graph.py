"""Build an ONNX model node by node."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

_OPSET, _IR_VERSION = 17, 8
# A list is a shape, which ONNX wants in int64.
Constant = np.ndarray | np.generic | list[int]


class OnnxGraph:
    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: str | Constant, name: str = "", **attributes: Any) -> str:
        """Apply an operator to named values and to constants. Returns the name of its output."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = name or f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def node_with_outputs(self, operator: str, count: int, *inputs: str) -> list[str]:
        """Apply an operator that has several outputs, and return their names."""
        names = [f"{operator}{len(self._nodes)}.{index}" for index in range(count)]
        self._nodes.append(helper.make_node(operator, inputs, names))
        return names

    def serialised(self, inputs: Sequence[ValueInfoProto], outputs: Sequence[ValueInfoProto]) -> bytes:
        graph = helper.make_graph(self._nodes, "geotopo", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", _OPSET)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION).SerializeToString()

    def _constant(self, value: Constant) -> str:
        array = np.asarray(value, np.int64 if isinstance(value, list) else None)
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name


def port(name: str, shape: Sequence[int | str | None], dtype: type = np.float32) -> ValueInfoProto:
    """Describe an input or an output. An axis of any length has a name, or is None."""
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)


def int8_steps(kernel: np.ndarray) -> np.ndarray:
    """Return the smallest step for each filter's weights that gives the same sums on every processor.

    Without VNNI, x86 adds the products of two neighbouring channels in 16 bits, which saturate
    once the two weights add up to more than 128. Rounding moves a weight by less than 1.
    """
    pairs = np.add.reduceat(kernel, np.arange(0, kernel.shape[1], 2), axis=1)
    return np.maximum(np.abs(kernel).max(axis=(1, 2, 3)), np.abs(pairs).max(axis=(1, 2, 3))) / 126
