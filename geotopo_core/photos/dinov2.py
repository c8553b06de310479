"""DINOv2 ViT-S/14 (Oquab et al. 2023) as an ONNX graph, and the binary codes of a photo's patches.

A patch's code is the sign of its attention values in the eleventh of the twelve blocks. On the London
photos these matched places better than the tokens or keys of blocks 8 to 10, and their signs lost nothing.
"""

from pathlib import Path

import numpy as np
from onnx import TensorProto
from PIL import Image
from safetensors.numpy import load_file

from ..defaults import photos as defaults
from .decode import is_sideways, open_upright, opened
from .image_networks import ImageNetwork, digest
from .onnx_graph import OnnxGraph, int8_steps, port
from .session import open_session

_PATCH_PIXELS, _WIDTH, _HEAD_WIDTH, _TRAINED_GRID, _BLOCKS = 14, 384, 64, 37, 10
# Four of the six heads match places as well as all do.
_HEADS = [0, 1, 4, 5]


class Dinov2(ImageNetwork):
    """Its vector is `PATCH_BYTES` bytes. Any precision but int8 means float32."""

    def __init__(self, weights: Path, precision: str, device: str) -> None:
        int8 = precision == "int8"
        model = dinov2_onnx(load_file(weights), int8)
        self.session = open_session(model, device)
        self.record = {
            "network": defaults.DINOV2_NAME,
            "precision": "int8" if int8 else "float32",
            "dimensions": defaults.PATCH_BYTES,
        }
        self.fingerprint = digest(model, (self.session.device, _HEADS, defaults.N_PATCHES))

    def decode(self, photo: bytes) -> Image.Image:
        with opened(photo) as image:
            is_portrait = (image.height > image.width) != is_sideways(image)
        columns, rows = defaults.PATCH_GRID[::-1] if is_portrait else defaults.PATCH_GRID
        return open_upright(photo, (columns * _PATCH_PIXELS, rows * _PATCH_PIXELS))

    def _run(self, pixels: np.ndarray) -> np.ndarray:
        signs = self.values(pixels[0])[: defaults.N_PATCHES].reshape(defaults.N_PATCHES, -1, _HEAD_WIDTH) > 0
        codes = np.zeros((1, defaults.PATCH_BYTES), np.uint8)
        codes[0, :-8] = np.packbits(signs.transpose(1, 0, 2)[_HEADS])
        codes[0, -8] = pixels.shape[2] // _PATCH_PIXELS
        return codes

    def values(self, pixels: np.ndarray) -> np.ndarray:
        """Return the attention values of a picture's patches in reading order, shape (n_patches, 384)."""
        rows, columns = (side // _PATCH_PIXELS for side in pixels.shape[:2])
        grid = pixels.reshape(rows, _PATCH_PIXELS, columns, -1).transpose(0, 2, 1, 3)
        patches, portrait = grid.reshape(1, rows * columns, -1), np.array([rows > columns], np.int64)
        return self.session.run({"patches": patches, "portrait": portrait})[0][0, 1:]


def dinov2_onnx(weights: dict[str, np.ndarray], int8: bool) -> bytes:
    """Return the model, from the tensors of the checkpoint for `transformers`."""
    graph = _Transformer(weights, int8)
    tokens = graph.embed()
    for block in range(_BLOCKS):
        tokens = graph.mlp(graph.attention(tokens, f"encoder.layer.{block}"), f"encoder.layer.{block}")
    last = f"encoder.layer.{_BLOCKS}"
    values = graph.linear(graph.norm(tokens, f"{last}.norm1"), f"{last}.attention.attention.value")
    patches = port("patches", [1, int(np.prod(defaults.PATCH_GRID)), 3 * _PATCH_PIXELS**2], np.uint8)
    return graph.serialised([patches, port("portrait", [1], np.int64)], [port(values, [1, None, _WIDTH])])


class _Transformer(OnnxGraph):
    """The layers of a vision transformer. With `int8`, linear layers use dynamic quantisation."""

    def __init__(self, weights: dict[str, np.ndarray], int8: bool) -> None:
        super().__init__()
        self._weights, self._int8 = weights, int8

    def embed(self) -> str:
        """Add the class token and the patch tokens. ImageNet's normalisation is folded into the kernel."""
        name = "embeddings.patch_embeddings.projection"
        mean, std = np.array([defaults.OWN_MEAN, defaults.OWN_STD], np.float32)
        kernel = self._weights[f"{name}.weight"].transpose(2, 3, 1, 0) / std[:, None]
        bias = self._weights[f"{name}.bias"] - mean @ kernel.sum(axis=(0, 1))
        pixels = self.node("Cast", "patches", to=TensorProto.FLOAT)
        tokens = self.node("Add", self.node("MatMul", pixels, kernel.reshape(-1, _WIDTH) / 255), bias)

        positions = self._weights["embeddings.position_embeddings"]
        trained, grids = positions[0, 1:].T.reshape(1, _WIDTH, _TRAINED_GRID, _TRAINED_GRID), []
        for shape in defaults.PATCH_GRID[::-1], defaults.PATCH_GRID:
            resized = self.node("Resize", trained, "", "", [1, _WIDTH, *shape], mode="cubic")
            grids.append(self.node("Reshape", resized, [1, _WIDTH, -1]))
        both = self.node("Transpose", self.node("Concat", *grids, axis=0), perm=[0, 2, 1])
        tokens = self.node("Add", tokens, self.node("Gather", both, "portrait"))
        return self.node("Concat", self._weights["embeddings.cls_token"] + positions[:, :1], tokens, axis=1)

    def attention(self, tokens: str, block: str) -> str:
        normalised = self.norm(tokens, f"{block}.norm1")

        def heads(name: str, axes: list[int], scale: float = 1) -> str:
            projected = self.linear(normalised, f"{block}.attention.attention.{name}", scale)
            split = self.node("Reshape", projected, [0, 0, -1, _HEAD_WIDTH])
            return self.node("Transpose", split, perm=axes)

        queries = heads("query", [0, 2, 1, 3], _HEAD_WIDTH**-0.5)
        logits = self.node("MatMul", queries, heads("key", [0, 2, 3, 1]))
        mixed = self.node("MatMul", self.node("Softmax", logits, axis=-1), heads("value", [0, 2, 1, 3]))
        joined = self.node("Reshape", self.node("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, -1])
        scale = self._weights[f"{block}.layer_scale1.lambda1"]
        return self.node("Add", tokens, self.linear(joined, f"{block}.attention.output.dense", scale))

    def mlp(self, tokens: str, block: str) -> str:
        hidden = self.linear(self.norm(tokens, f"{block}.norm2"), f"{block}.mlp.fc1")
        # GELU, in the form that ONNX Runtime fuses into one step.
        gate = self.node("Add", self.node("Erf", self.node("Div", hidden, np.float32(2**0.5))), np.float32(1))
        hidden = self.node("Mul", self.node("Mul", hidden, gate), np.float32(0.5))
        scale = self._weights[f"{block}.layer_scale2.lambda1"]
        return self.node("Add", tokens, self.linear(hidden, f"{block}.mlp.fc2", scale))

    def norm(self, tokens: str, name: str) -> str:
        gain, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return self.node("LayerNormalization", tokens, gain, bias, epsilon=1e-6)

    def linear(self, tokens: str, name: str, scale: float | np.ndarray = 1) -> str:
        """Add a linear layer whose outputs are multiplied by `scale`."""
        matrix, bias = self._weights[f"{name}.weight"].T * scale, self._weights[f"{name}.bias"] * scale
        # The first block has outliers: in int8 it alone adds a quarter to the bits that differ from float32.
        if not self._int8 or name.startswith("encoder.layer.0."):
            return self.node("Add", self.node("MatMul", tokens, matrix), bias)
        steps = int8_steps(matrix.T[:, :, None, None]) + np.float32(1e-30)
        quantised, step, zero = self.node_with_outputs("DynamicQuantizeLinear", 3, tokens)
        sums = self.node("MatMulInteger", quantised, np.rint(matrix / steps).astype(np.int8), zero)
        floats = self.node("Cast", sums, to=TensorProto.FLOAT)
        return self.node("Add", self.node("Mul", floats, self.node("Mul", step, steps)), bias)
