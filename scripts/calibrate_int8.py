"""Measure the range of every channel of Inception-v3, for its int8 graph.

    python scripts/calibrate_int8.py PHOTO...

Rewrites geotopo_core/photos/int8_ranges.txt. Give a few hundred varied photos, and check the result on
others with `python -m benchmarks.photos`.
"""

import sys
from collections.abc import Iterator

import numpy as np
import onnx
from PIL import Image, ImageEnhance, ImageOps
from safetensors.numpy import load_file

from geotopo_core.io.atomic import atomic_path
from geotopo_core.photos.decode import open_upright
from geotopo_core.photos.image_networks import Inception
from geotopo_core.photos.inception import RANGES, FloatGraph, build
from geotopo_core.photos.session import open_session
from geotopo_core.photos.weights import INCEPTION

# Deep channels answer to rare things, so they need more room above what the sample showed.
HEADROOM = {"Conv2d": 1.05, "Mixed_5": 1.05, "Mixed_6": 1.35, "Mixed_7": 1.6}


def pictures(paths: list[str]) -> Iterator[Image.Image]:
    """Each photo, and every four as one sharper and more vivid picture."""
    width, height = Inception.size
    mosaic = Image.new("RGB", (2 * width, 2 * height))
    for index, path in enumerate(paths):
        yield (picture := open_upright(path, Inception.size))
        mosaic.paste(ImageOps.autocontrast(picture), (index % 2 * width, index // 2 % 2 * height))
        if index % 4 == 3:
            yield ImageEnhance.Color(mosaic.resize(Inception.size)).enhance(1.5)


def main(paths: list[str]) -> None:
    graph = FloatGraph(load_file(INCEPTION.find()))
    model = onnx.load_from_string(build(graph))
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in graph.outputs.values())
    session = open_session(model.SerializeToString(), "cpu")
    peaks: dict[str, np.ndarray] = {}
    for picture in pictures(paths):
        _, *layers = session.run({"pixels": np.asarray(picture)[None]})
        for name, values in zip(graph.outputs, layers, strict=True):
            peaks[name] = np.maximum(peaks.get(name, 0), values.max(axis=(0, 2, 3)))

    # In bytes, the first layer would lose the faint detail of fog, dusk and bare walls.
    del peaks["Conv2d_1a_3x3"]
    lines = []
    for name, peak in peaks.items():
        # A deep channel that stayed low may only not have met its object.
        floor = np.median(peak) if name.startswith("Mixed") else 0.1
        room = next(factor for start, factor in HEADROOM.items() if name.startswith(start))
        lines.append(
            " ".join([name, *(f"{tenths:.0f}" for tenths in np.ceil(10 * room * np.maximum(peak, floor)))])
        )
    with atomic_path(RANGES) as draft:
        draft.write_text("\n".join(lines) + "\n", encoding="ascii")


if __name__ == "__main__":
    main(sys.argv[1:])
