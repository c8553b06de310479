"""Files to vectors: GeoTopo beside a plain Pillow and ONNX Runtime loop, and beside timm on PyTorch.

    python -m benchmarks.photos DATA [--timm-python PYTHON] [--parts speed limit accuracy]

DATA holds photos/im2gps_cc and photos/street. PYTHON is an interpreter that has timm. Every contestant
has its network loaded before the clock starts, and GeoTopo starts with an empty cache.
"""

import argparse
import csv
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from PIL import Image

import geotopo_core as gt
from benchmarks.harness.tables import print_table
from geotopo_core.defaults.photos import MIN_COSINE
from geotopo_core.photos.image_networks import Inception
from geotopo_core.photos.inception import inception_onnx
from geotopo_core.photos.onnx_graph import OnnxGraph, port
from geotopo_core.photos.session import Session, open_session
from geotopo_core.photos.weights import INCEPTION
from geotopo_core.utils.parallel import thread_count

# Size, how many GeoTopo embeds, and how many the slower rivals do.
KINDS = {"1920 x 640": ((1920, 640), 320, 96), "12 megapixels": ((4000, 3000), 160, 32)}
TILE = (500, 320)
# The first photos of im2gps_cc set the ranges of int8.
CALIBRATED = 400


def listed(folder: Path) -> list[Path]:
    with (folder / "photos.csv").open(encoding="utf-8") as stream:
        return [folder / row["file"] for row in csv.DictReader(stream)]


def write_mosaics(photos: list[Path], size: tuple[int, int], count: int, folder: Path) -> list[Path]:
    """JPEGs of real photos side by side, with a sensor's grain, so that they weigh what a camera's do."""
    random = np.random.default_rng(0)
    grain = random.integers(-4, 5, (*TILE[::-1], 1))
    tiles = [np.asarray(Image.open(path).convert("RGB").resize(TILE)) + grain for path in photos[:200]]
    pictures = [Image.fromarray(np.clip(tile, 0, 255).astype(np.uint8)) for tile in tiles]
    paths = [folder / f"{size[0]}-{number}.jpg" for number in range(count)]
    mosaic = Image.new("RGB", size)
    for path in paths:
        for left in range(0, size[0], TILE[0]):
            for top in range(0, size[1], TILE[1]):
                mosaic.paste(pictures[random.integers(len(pictures))], (left, top))
        mosaic.save(path, quality=90)
    return paths


def plain_loop(session: Session, paths: list[Path]) -> np.ndarray:
    def pixels(path: Path) -> np.ndarray:
        return np.asarray(Image.open(path).convert("RGB").resize(Inception.size, Image.Resampling.BICUBIC))

    return np.concatenate([session.run({"pixels": pixels(path)[None]})[0] for path in paths])


def timed(job: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    """Rows a second, and the rows."""
    start = time.perf_counter()
    rows = job()
    return len(rows) / (time.perf_counter() - start), rows


def timm(python: str, mode: str, paths: list[Path]) -> tuple[float, np.ndarray]:
    output = paths[0].with_name("timm.npy")
    command: list[str | Path] = [
        python,
        Path(__file__).with_name("rivals") / "timm_rival.py",
        mode,
        output,
        *paths,
    ]
    seconds = float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return len(paths) / seconds, np.load(output)


def cosines(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)


def speed(data: Path, python: str | None, scratch: Path) -> None:
    photos = listed(data / "photos/im2gps_cc")[CALIBRATED:]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    model = inception_onnx(INCEPTION.find(), "float32")
    session = Session(onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"]), "cpu")
    plain_loop(session, photos[:2])
    loading = 1 / timed(partial(gt.embed_photos, photos[:1], device="cpu", cache=False))[0]
    print(f"Photos a second on {thread_count()} cores. GeoTopo loads its network in {loading:.1f} s.\n")
    rows = []
    for kind, (size, many, few) in KINDS.items():
        paths = write_mosaics(photos, size, many, scratch)
        plain, exact = timed(partial(plain_loop, session, paths[:few]))
        ours, vectors = timed(partial(gt.embed_photos, paths, device="cpu"))
        row = {
            "JPEG": f"{kind}, {np.mean([path.stat().st_size for path in paths]) / 1e6:.1f} MB",
            "GeoTopo": f"{ours:.1f}",
            "from the cache": f"{timed(partial(gt.embed_photos, paths, device='cpu'))[0]:.0f}",
            "least cosine": f"{cosines(vectors[:few], exact).min():.4f}",
            "plain loop (target 2x)": f"{plain:.1f} ({ours / plain:.1f}x)",
        }
        if python:
            for mode, title in (("plain", "timm (target 5x)"), ("tuned", "timm, tuned")):
                rate, reference = timm(python, mode, paths[:few])
                row[title] = f"{rate:.1f} ({ours / rate:.1f}x)"
            row["float32 differs from timm by"] = f"{np.abs(exact - reference).max():.0e}"
        rows.append(row)
    print_table(rows)


def runs_per_second(session: Session, feeds: dict[str, np.ndarray], runs: int) -> float:
    """With one run at a time on each core."""
    session.run(feeds)
    with ThreadPoolExecutor(thread_count()) as pool:
        return timed(lambda: np.array(list(pool.map(lambda _: len(session.run(feeds)), range(runs)))))[0]


def multiply_adds(model: bytes) -> int:
    graph = onnx.shape_inference.infer_shapes(onnx.load_from_string(model)).graph
    kernels = {tensor.name: tensor.dims for tensor in graph.initializer}
    shapes = {value.name: value.type.tensor_type.shape.dim for value in graph.value_info}
    return sum(
        np.prod([*kernels[node.input[1]], *(side.dim_value for side in shapes[node.output[0]][2:])])
        for node in graph.node
        if node.op_type == "Conv"
    )


def ideal_convolution(precision: str) -> tuple[bytes, np.ndarray]:
    """A deep, square layer that stays in the processor's cache: the most that the kernels can do."""
    kernel, pixels = np.ones((256, 256, 3, 3), np.float32), np.ones((1, 256, 34, 34), np.float32)
    graph, one, zero = OnnxGraph(), np.float32(1), np.uint8(0)
    if precision == "int8":
        kernel, pixels = kernel.astype(np.int8), pixels.astype(np.uint8)
        output = graph.node("QLinearConv", "x", one, zero, kernel, one, np.int8(0), one, zero)
    else:
        output = graph.node("Conv", "x", kernel)
    kind = pixels.dtype.type
    return graph.serialised([port("x", pixels.shape, kind)], [port(output, [None] * 4, kind)]), pixels


def limit() -> None:
    weights = INCEPTION.find()
    work = multiply_adds(inception_onnx(weights, "float32")) / 1e9
    print(f"The network alone, {work:.2f} billion multiply-adds a photo, beside one ideal convolution.\n")
    rows = []
    for precision in ("float32", "int8"):
        network = open_session(inception_onnx(weights, precision), "cpu")
        rate = runs_per_second(network, {"pixels": np.full((1, *Inception.size, 3), 99, np.uint8)}, 60)
        model, pixels = ideal_convolution(precision)
        peak = runs_per_second(open_session(model, "cpu"), {"x": pixels}, 600)
        peak *= 256 * 256 * 9 * 32 * 32 / 1e9
        rows.append(
            {
                "precision": precision,
                "photos a second": f"{rate:.0f}",
                "billion a second": f"{rate * work:.0f}",
                "ideal": f"{peak:.0f}",
                "share": f"{rate * work / peak:.0%}",
            }
        )
    print_table(rows)


def accuracy(data: Path) -> None:
    print("Cosine of int8 to float32, on photos that it was not calibrated on.\n")
    rows = []
    for name, first in (("street", 0), ("im2gps_cc", CALIBRATED)):
        paths = listed(data / "photos" / name)[first:]
        exact, fast = (gt.embed_photos(paths, precision, device="cpu") for precision in ("float32", "int8"))
        alike = cosines(exact, fast)
        rows.append(
            {
                "photos": f"{len(paths)} of {name}",
                "mean": f"{alike.mean():.4f}",
                f"least (target {MIN_COSINE})": f"{alike.min():.4f}",
                "words a photo": f"{(exact > 1).sum(axis=1).mean():.0f}",
                "words in common": f"{((exact > 1) & (fast > 1)).sum() / (exact > 1).sum():.0%}",
            }
        )
    print_table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--timm-python")
    names = ["speed", "limit", "accuracy"]
    parser.add_argument("--parts", nargs="+", choices=names, default=names)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["GEOTOPO_CACHE"] = scratch
        parts: dict[str, Callable[[], None]] = {
            "speed": partial(speed, arguments.data, arguments.timm_python, Path(scratch)),
            "limit": limit,
            "accuracy": partial(accuracy, arguments.data),
        }
        for name in arguments.parts:
            parts[name]()


if __name__ == "__main__":
    main()
