"""The `geotopo` command: from an OpenStreetMap extract to a map and a report."""

import argparse
import atexit
import gc
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from . import __version__
from .data import TOWN
from .defaults import streets as defaults
from .defaults.maps import OSM_CREDIT, TITLE
from .errors import GeoTopoError
from .progress import Progress

# The bundled town has only 25 km of street.
_DEMO_TYPES = 8
_FILES = {"layer": "street_types.gpkg", "map": "map.png", "report": "report.html", "model": "model.geotopo"}
# The shell's exit status for Ctrl-C.
_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if arguments is None:
        _start_quickly()
    try:
        with _progress_bar() as progress:
            result, files = _map_town(options, progress)
    except GeoTopoError as error:
        print(f"geotopo: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("geotopo: cancelled.", file=sys.stderr)
        return _INTERRUPTED

    lines = [""]
    for number, (name, share) in enumerate(zip(result.names, result.length_shares, strict=True), 1):
        lines.append(f"{number:3}  {share:4.0%}  {name}")
    lines += ["", *(f"{role:7}{path}" for role, path in files.items()), "", OSM_CREDIT]
    # A Windows pipe cannot carry every script.
    encoding = sys.stdout.encoding or "utf-8"
    print("\n".join(lines).encode(encoding, "replace").decode(encoding))
    return 0


def _map_town(options: argparse.Namespace, progress: Progress) -> tuple[Any, dict[str, Path]]:
    """Type the extract's streets, and write the four files. Return the result and their paths."""
    # Imported here, so that --help and a mistyped option answer at once.
    from .io.atomic import check_output
    from .osm.from_osm import read_osm
    from .street_types.discover import discover

    extract, folder = options.extract, options.out.expanduser()
    if folder.is_file():
        raise GeoTopoError(f"The output '{folder}' is a file. Give a folder.")
    files = {role: folder / name for role, name in _FILES.items()}
    for path in files.values():
        check_output(path, [extract])

    notes = [f"Streets, places, buildings and land come from the OpenStreetMap extract {extract.name}."]

    def log_and_note(sentence: str) -> None:
        notes.append(sentence)
        progress.log(sentence)

    reading, finding, writing = progress.stages(
        "Reading the extract", "Finding the types", "Writing the files"
    )
    town = read_osm(extract, progress=replace(reading, log=log_and_note))
    result = discover(town, n_types=options.types, random_state=options.seed, progress=finding)
    result.to_file(files["layer"], progress=writing.step(0, 3))
    result.model.save(files["model"])
    result.to_png(files["map"], title=options.title, progress=writing.step(1, 3))
    result.report(
        files["report"], title=options.title, data_note=" ".join(notes), progress=writing.step(2, 3)
    )
    return result, files


def _start_quickly() -> None:
    """Speed up imports, which saves a quarter of the demo's time. This changes the whole process."""
    # Numba and matplotlib make many objects as they load, and hardly any garbage.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    sys.meta_path.insert(0, _WithoutPandas())


class _WithoutPandas:
    """Blocks the import of pandas, which pyogrio and pyarrow would load though the command needs none."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name in ("geopandas", "pandas"):
            raise ModuleNotFoundError(f"No module named '{name}'", name=name)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="geotopo",
        description="Find the street types of a town from OpenStreetMap. Writes a styled GeoPackage, "
        "a PNG map, an HTML report and the model.",
    )
    parser.add_argument("--version", action="version", version=f"geotopo {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    demo = commands.add_parser("demo", help="run on the bundled extract of central Helsinki")
    demo.add_argument(
        "--out", type=Path, default=Path("demo-output"), metavar="DIR", help="default: %(default)s"
    )
    demo.set_defaults(
        extract=TOWN, title=f"{TITLE} of central Helsinki", types=_DEMO_TYPES, seed=defaults.SEED
    )

    discover = commands.add_parser("discover", help="run on your own extract")
    discover.add_argument("extract", type=Path, metavar="FILE.osm.pbf")
    discover.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="the folder for the four files"
    )
    discover.add_argument(
        "--types",
        type=_type_count,
        default=defaults.N_TYPES,
        metavar="N",
        help="the number of types, or 'auto' to have it chosen (default: %(default)s)",
    )
    discover.add_argument("--seed", type=int, default=defaults.SEED, help="default: %(default)s")
    discover.add_argument("--title", help="the heading of the map and the report")
    return parser


def _type_count(text: str) -> int | None:
    if text.casefold() == "auto":
        return None
    if not text.isdecimal() or not 2 <= int(text) <= defaults.MAX_TYPES:
        raise argparse.ArgumentTypeError(
            f"give a number from 2 to {defaults.MAX_TYPES}, or 'auto', not {text!r}"
        )
    return int(text)


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    """A bar where the output is a terminal, and the log in any case."""
    with tqdm(
        total=1.0, bar_format="{percentage:3.0f}% {bar:40} {elapsed}", leave=False, disable=None, miniters=0
    ) as bar:
        yield Progress(
            update=lambda fraction: bar.update(min(fraction, 1.0) - bar.n),
            log=lambda sentence: bar.write(sentence, file=sys.stderr),
            warn=lambda sentence: bar.write(f"Warning: {sentence}", file=sys.stderr),
        )
