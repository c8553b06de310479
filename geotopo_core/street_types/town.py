"""The whole job on one OpenStreetMap extract."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import GeoTopoError
from ..io.atomic import PathLike, check_output
from ..osm.from_osm import read_osm
from ..progress import QUIET, Progress
from .discover import discover
from .result import Result

_FILES = {"layer": "street_types.gpkg", "map": "map.png", "report": "report.html", "model": "model.geotopo"}


def map_town(
    extract: PathLike,
    folder: PathLike,
    *,
    title: str | None = None,
    progress: Progress = QUIET,
    **options: Any,
) -> tuple[Result, dict[str, Path]]:
    """Type the streets of `extract` by their places, buildings and land. `options` are those of `discover`.

    Writes a styled layer, a map, a report and the model into `folder`, and gives their paths.
    """
    folder = Path(folder).expanduser()
    if folder.is_file():
        raise GeoTopoError(f"The output '{folder}' is a file. Give a folder.")
    files = {role: folder / name for role, name in _FILES.items()}
    for path in files.values():
        check_output(path, [extract])

    preparation = [
        f"Streets, places, buildings and land come from the OpenStreetMap extract {Path(extract).name}."
    ]

    def log(sentence: str) -> None:
        preparation.append(sentence)
        progress.log(sentence)

    town = read_osm(extract, progress=replace(progress.part(0, 0.4), log=log))
    result = discover(town, progress=progress.part(0.4, 0.8), **options)
    result.to_file(files["layer"], progress=progress.part(0.8, 0.85))
    result.model.save(files["model"])
    result.to_png(files["map"], title=title, progress=progress.part(0.85, 0.92))
    result.report(
        files["report"], title=title, data_note=" ".join(preparation), progress=progress.part(0.92, 1)
    )
    return result, files
