"""How long the report and the map take to write for 250,000 streets, and the report to open in Chromium."""

import argparse
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from playwright.sync_api import Browser, sync_playwright

import geotopo_core as gt

TARGET_OPEN_S = 3.0
_BLOCK_M = 90.0
_CRS = "EPSG:32631"


@contextmanager
def chromium() -> Iterator[Browser]:
    """The Chromium on the PATH, headless and without a GPU."""
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        ) as browser,
    ):
        yield browser


def typed_city(n_streets: int) -> Any:
    """A grid of winding, named streets of six vertices, typed from venues at random."""
    random = np.random.default_rng(0)
    side = int(np.ceil(np.sqrt(n_streets / 2)))
    row, column, direction = np.unravel_index(np.arange(n_streets), (side, side, 2))
    along = np.linspace(0, 1, 6)[:, None] * np.eye(2)[direction][:, None]
    xy = (np.column_stack([column, row])[:, None] + along) * _BLOCK_M + (5e5, 0)
    xy[:, 1:-1] += random.normal(0, 4, (n_streets, 4, 2))
    across, along_it = np.where(direction, [column, row], [row, column])
    names = np.array([f"Street {code}" for code in (2 * across + direction) * side + along_it // 5], object)
    classes = np.where(across % 10, "residential", "primary").astype(object)
    streets = gt.Layer("streets", shapely.linestrings(xy), _CRS, {"name": names, "highway": classes})
    kinds = np.array(
        ["restaurant", "bar", "clothes", "hotel", "school", "car_repair", "office", "museum"], object
    )
    categories = random.choice(kinds, n_streets)
    venues = gt.Layer(
        "venues",
        xy[(random.random(n_streets) ** 3 * n_streets).astype(int), 2],
        _CRS,
        {"category": categories},
    )
    return gt.discover(streets, [gt.Categories(venues)])


def seconds_to_open(browser: Browser, path: Path) -> float:
    """From asking for the file until a frame shows the map, and streets can be read."""
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn=all]")
        page.screenshot(type="jpeg")
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streets", type=int, default=250_000)
    n_streets = parser.parse_args().streets
    result = typed_city(n_streets)
    with tempfile.TemporaryDirectory() as folder:
        report, picture = Path(folder, "report.html"), Path(folder, "map.png")
        for path, write in ((picture, result.to_png), (report, result.report)):
            start = time.perf_counter()
            write(path)
            print(
                f"write {path.name}: {time.perf_counter() - start:.2f} s, {path.stat().st_size / 1e6:.1f} MB"
            )
        with chromium() as browser:
            times = [seconds_to_open(browser, report) for _ in range(5)]
    print(
        f"open the report of {n_streets:,} streets: median {statistics.median(times):.2f} s, "
        f"slowest of {len(times)} {max(times):.2f} s (target {TARGET_OPEN_S:g} s)"
    )


if __name__ == "__main__":
    main()
