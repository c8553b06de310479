"""Draw the README's picture: the uses and the themes of the bundled town, side by side."""

from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import geotopo_core as gt
from geotopo_core.data import TOWN
from geotopo_core.render.report.pictures import palette_png

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "helsinki.png"
TITLES = {"types": "What the streets are for", "themes": "What they are known for"}


def main() -> None:
    result = gt.discover(TOWN)
    maps = []
    with TemporaryDirectory() as folder:
        for show, title in TITLES.items():
            path = Path(folder, f"{show}.png")
            result.to_png(path, show=show, title=title)
            with Image.open(path) as picture:
                maps.append(picture.convert("RGB"))
    left, right = maps
    both = Image.new("RGB", (left.width + right.width, max(left.height, right.height)), "white")
    both.paste(left, (0, 0))
    both.paste(right, (left.width, 0))
    PICTURE.write_bytes(palette_png(both.reduce(2)))


if __name__ == "__main__":
    main()
