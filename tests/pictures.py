"""Pictures, photo files and a tiny network for the tests."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from PIL import Image, ImageDraw
from PIL.ExifTags import GPS, IFD
from pillow_heif import register_heif_opener

from geotopo_core.progress import Progress

register_heif_opener()

KINDS = ("windows", "leaves", "waves")


def picture(kind="windows", seed=0, size=(320, 240)):
    """A facade, foliage or water, different for each seed."""
    rng = np.random.default_rng(seed)
    width, height = size
    image = Image.new("RGB", size, tuple(rng.integers(130, 210, 3).tolist()))
    draw, step = ImageDraw.Draw(image), int(rng.integers(24, 40)) * width // 320
    if kind == "windows":
        for x in range(step // 3, width, step):
            for y in range(height // 5, height, step * 3 // 2):
                draw.rectangle(
                    [x, y, x + step // 2, y + step], tuple(rng.integers(0, 90, 3).tolist()), "white"
                )
    elif kind == "leaves":
        for x, y, radius, shade in rng.random((900, 4)):
            box = [x * width, y * height, x * width + radius * step, y * height + step / 3]
            draw.ellipse(box, (int(90 * shade), int(60 + 160 * shade), 30))
    else:
        for y in range(0, height + step, step // 4):
            crest = [(x, y + step / 4 * np.sin(x / step * 2 + y)) for x in range(0, width + 4, 4)]
            draw.line(crest, (20, int(rng.integers(60, 200)), 220), step // 6)
    return image


def ramps():
    """A picture made of whole numbers alone, and so the same everywhere."""
    y, x = np.mgrid[:299, :299]
    return Image.fromarray(
        np.dstack([x * y // 97, (x // 23 + y // 31) % 2 * 200, x + 2 * y]).astype(np.uint8)
    )


def gps_exif(lon, lat, **tags):
    exif = Image.Exif()
    exif[IFD.GPSInfo] = {
        GPS.GPSLongitudeRef: "EW"[int(lon < 0)],
        GPS.GPSLongitude: _sexagesimal(lon),
        GPS.GPSLatitudeRef: "NS"[int(lat < 0)],
        GPS.GPSLatitude: _sexagesimal(lat),
        **{GPS[name]: value for name, value in tags.items()},
    }
    return exif


def _sexagesimal(degrees):
    minutes, seconds = divmod(abs(float(degrees)) * 3600, 60)
    return *divmod(minutes, 60), round(seconds, 4)


def save(path, image=None, lonlat=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if lonlat is not None:
        options["exif"] = gps_exif(*lonlat)
    (image or picture()).save(path, **options)
    return path


def plain(colour):
    return Image.new("RGB", (40, 30), colour)


def colour_network(path, gain=1.0, shape=("n", 3, 8, 8), kind=TensorProto.FLOAT, **saving):
    """Its output is its input times `gain`, so its vector is the picture's mean colour."""
    nodes = [
        helper.make_node("Cast", ["x"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Mul", ["floats", "gain"], ["y"]),
    ]
    graph = helper.make_graph(
        nodes,
        "colour",
        [helper.make_tensor_value_info("x", kind, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.array([gain], np.float32), "gain")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, path, **saving)
    return path


def cosine(a, b):
    return (a * b).sum(axis=-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)


def logged():
    """A list, and a Progress that writes its log and warnings to it."""
    lines = []
    return lines, Progress(log=lines.append, warn=lines.append)
