"""One job for each algorithm, as parameters for qgis_process and as the same call in Python.

`python -m benchmarks.jobs INPUTS OUT JOB...` runs jobs in Python, and prints the longest time between two
reports of progress, which is how long cancelling can take. Later jobs read what earlier ones left in OUT.
"""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import geotopo_core as gt

# Both lie in San Francisco, and so in the generated city.
WALK = (-122.4322, 37.7660), (-122.4230, 37.7700)


@dataclass(frozen=True)
class Inputs:
    """`city` holds streets.gpkg, texts.csv, venues.csv and crimes.csv. `photos` has stored vectors."""

    city: str
    photos: str | None
    osm: str
    images: str
    tagged: str
    queries: str
    n_types: int
    sweeps: int

    def __getitem__(self, name: str) -> str:
        return str(Path(self.city, name))

    def __str__(self) -> str:
        return json.dumps(asdict(self))


@dataclass(frozen=True)
class Job:
    """`call` is None if only QGIS can do it. A `long` job's time is all its own, wherever it is started."""

    algorithm: str
    parameters: dict[str, object]
    call: Callable[[Any], object] | None
    long: bool = False


def street_jobs(inputs: Inputs, out: Path) -> dict[str, Job]:
    streets, texts, venues = inputs["streets.gpkg"], inputs["texts.csv"], inputs["venues.csv"]
    typed, applied, words, model, scratch = (
        out / name for name in ("typed.gpkg", "applied.gpkg", "words.gpkg", "m.geotopo", "x.gpkg")
    )
    places = out / "places.gpkg"
    layers = {"STREETS": streets, "TEXT": texts, "AUTHOR_FIELD": "author", "VENUES": venues}

    def modalities() -> list[Any]:
        return [gt.Text(texts, "text", author="author"), gt.Categories(venues, "category")]

    def discover(method: str) -> Job:
        def call(progress: Any) -> None:
            given = [*modalities(), *([gt.Photos(inputs.photos)] if inputs.photos else [])]
            settings = {"n_types": inputs.n_types, "method": method, "n_iter": inputs.sweeps}
            gt.discover(streets, given, progress=progress, **settings).to_file(scratch, progress=progress)

        settings = {"N_TYPES": inputs.n_types, "METHOD": method, "N_ITER": inputs.sweeps}
        return Job(
            "discoverstreettypes",
            {**layers, "PHOTOS": inputs.photos, **settings, "OUTPUT": scratch},
            call,
            method != "geotopo",
        )

    def from_osm(progress: Any) -> None:
        for layer, path in zip(
            gt.streets_from_osm(inputs.osm, progress=progress), (scratch, places), strict=True
        ):
            gt.write_layer(layer, path, progress=progress)

    def fit(progress: Any) -> None:
        result = gt.fit_street_types(streets, [words], street_fields=["road_class"], progress=progress)
        result.to_file(typed, progress=progress)
        result.model.save(model)

    def rename(progress: Any) -> None:
        renamed = gt.rename_street_types(typed, {1: "High street"}, [[2, 3]])
        gt.write_layer(renamed.layer(), scratch, qml=renamed.style(), progress=progress)

    return {
        "streetsfromosm": Job(
            "streetsfromosm", {"INPUT": inputs.osm, "OUTPUT": scratch, "PLACES": places}, from_osm
        ),
        "streettypesfromosm": Job(
            "streettypesfromosm",
            {"INPUT": inputs.osm, "OUTPUT": scratch},
            lambda p: gt.discover(inputs.osm, progress=p).to_file(scratch, progress=p),
        ),
        "assigntostreets": Job(
            "assigntostreets",
            {"STREETS": streets, "ITEMS": texts, "OUTPUT": scratch},
            lambda p: gt.write_layer(
                gt.assign_to_streets(streets, texts, progress=p).table(), scratch, progress=p
            ),
        ),
        "streetwords": Job(
            "streetwords",
            {"STREETS": streets, "ITEMS": venues, "FIELD": "category", "OUTPUT": words},
            lambda p: gt.write_layer(
                gt.street_words(streets, modalities()[1], progress=p).to_layer(), words, progress=p
            ),
        ),
        "fitstreettypes": Job(
            "fitstreettypes",
            {
                "STREETS": streets,
                "WORDS": words,
                "STREET_FIELDS": "road_class",
                "OUTPUT": typed,
                "MODEL": model,
            },
            fit,
        ),
        "applystreettypes": Job(
            "applystreettypes",
            {"STREETS": streets, "VENUES": venues, "MODEL": model, "OUTPUT": applied},
            lambda p: gt.apply_street_types(model, streets, modalities()[1:], progress=p).to_file(
                applied, progress=p
            ),
        ),
        "stylestreettypes": Job(
            "stylestreettypes",
            {"INPUT": typed, "TYPE": 1, "STYLE": out / "share.qml"},
            lambda p: (out / "share.qml").write_text(gt.style_street_types(typed, 1), encoding="utf-8"),
        ),
        "renamestreettypes": Job(
            "renamestreettypes",
            {"INPUT": typed, "NAMES": "1=High street", "MERGE": "2+3", "OUTPUT": scratch},
            rename,
        ),
        "printmap": Job("printmap", {"INPUT": typed, "OUTPUT": out / "map.pdf"}, None),
        "discoverstreettypes": discover("geotopo"),
        "discoverstreettypes, wmlda": discover("wmlda"),
    }


def answer_jobs(inputs: Inputs, out: Path) -> dict[str, Job]:
    streets, venues = inputs["streets.gpkg"], inputs["venues.csv"]
    typed, applied, scratch = out / "typed.gpkg", out / "applied.gpkg", out / "x.gpkg"
    start, end = (f"{lon},{lat} [EPSG:4326]" for lon, lat in WALK)
    answers: dict[str, tuple[dict[str, object], Callable[[Any], Any]]] = {
        "streetprofile": (
            {"STREETS": streets, "VENUES": venues},
            lambda p: gt.street_profile(streets, [gt.Categories(venues, "category")], progress=p),
        ),
        "findstreets": (
            {"PHRASE": "going out", "STREETS": streets, "VENUES": venues},
            lambda p: gt.find_streets("going out", streets, [gt.Categories(venues)], progress=p),
        ),
        "similarstreets": (
            {"STREETS": typed, "EXPRESSION": "$id = 1"},
            lambda p: gt.similar_streets(typed, 0, progress=p),
        ),
        "streetcorridors": ({"STREETS": typed}, lambda p: gt.corridors(typed, progress=p)),
        "streetstocheck": ({"STREETS": typed}, lambda p: gt.streets_to_check(typed, progress=p)),
        "estimatefootfall": (
            {"STREETS": streets, "VENUES": venues},
            lambda p: gt.estimate_footfall(streets, [gt.Categories(venues)], progress=p),
        ),
        "walkingaccess": ({"STREETS": typed}, lambda p: gt.walking_access(typed, progress=p)),
        "highstreets": ({"STREETS": typed}, lambda p: gt.high_streets(typed, progress=p)),
        "districtsummary": ({"STREETS": typed}, lambda p: gt.district_summary(typed, progress=p)),
        "comparetypes": (
            {"BEFORE": typed, "AFTER": applied},
            lambda p: gt.compare_types(typed, applied, progress=p),
        ),
        "routebytype": (
            {"STREETS": typed, "START": start, "END": end, "PREFER": "shopping"},
            lambda p: gt.route(typed, *WALK, "shopping", progress=p),
        ),
    }
    return {
        name: Job(
            name, {**parameters, "OUTPUT": scratch}, lambda p, ask=ask: ask(p).to_file(scratch, progress=p)
        )
        for name, (parameters, ask) in answers.items()
    }


def evaluation_jobs(inputs: Inputs, out: Path) -> dict[str, Job]:
    streets, venues, crimes = inputs["streets.gpkg"], inputs["venues.csv"], inputs["crimes.csv"]
    typed, table, scratch = out / "typed.gpkg", out / "table.csv", out / "x.gpkg"
    layers, methods = {"STREETS": streets, "VENUES": venues}, ["geotopo", "wmlda"]

    def categories() -> list[Any]:
        return [gt.Categories(venues, "category")]

    return {
        "comparemodels": Job(
            "comparemodels",
            {**layers, "METHODS": ",".join(methods), "TYPE_COUNTS": 10, "N_SEEDS": 2, "OUTPUT": table},
            lambda p: gt.compare_models(
                streets, categories(), methods=methods, n_types=10, n_seeds=2, progress=p
            ).to_file(table),
            long=True,
        ),
        "comparewithplan": Job(
            "comparewithplan",
            {"STREETS": typed, "FIELD": "road_class", "OUTPUT": table},
            lambda p: gt.compare_with_plan(typed, "road_class", progress=p).to_file(table),
        ),
        "predictoutcome": Job(
            "predictoutcome",
            {**layers, "EVENTS": crimes, "OUTPUT": scratch},
            lambda p: gt.predict_outcome(streets, gt.Events(crimes), categories(), progress=p).to_file(
                scratch
            ),
            long=True,
        ),
    }


def photo_jobs(inputs: Inputs, out: Path) -> dict[str, Job]:
    model, table, scratch = out / "locator.geotopo", out / "table.csv", out / "x.gpkg"
    return {
        "describephotos": Job(
            "describephotos",
            {"FOLDER": inputs.images, "OUTPUT": scratch},
            lambda p: gt.write_layer(gt.describe_photos(inputs.images, progress=p), scratch),
            long=True,
        ),
        "trainlocator": Job(
            "trainlocator",
            {"PHOTOS": inputs.tagged, "MODEL": model},
            lambda p: gt.train_locator(inputs.tagged, progress=p).save(model),
            long=True,
        ),
        "locatephotos": Job(
            "locatephotos",
            {"PHOTOS": inputs.queries, "MODEL": model, "RELOCATE": True, "OUTPUT": scratch},
            lambda p: gt.locate_photos(model, inputs.queries, relocate=True, progress=p).to_file(scratch),
        ),
        "evaluatelocator": Job(
            "evaluatelocator",
            {"PHOTOS": inputs.queries, "METHODS": "geotopo,lmss", "N_FOLDS": 2, "OUTPUT": table},
            lambda p: gt.evaluate_locator(inputs.queries, ["geotopo", "lmss"], n_folds=2, progress=p).to_file(
                table
            ),
            long=True,
        ),
    }


def all_jobs(inputs: Inputs, out: Path) -> dict[str, Job]:
    kinds = street_jobs, answer_jobs, evaluation_jobs, photo_jobs
    return {name: job for kind in kinds for name, job in kind(inputs, out).items()}


def main() -> None:
    inputs, out, *names = sys.argv[1:]
    moments: list[float] = []
    progress = gt.Progress(lambda fraction: moments.append(time.perf_counter()))
    for name in names:
        if call := all_jobs(Inputs(**json.loads(inputs)), Path(out))[name].call:
            call(progress)
    gaps = [later - earlier for earlier, later in pairwise(moments)]
    print(f"{max(gaps):.1f} s" if gaps else "")


if __name__ == "__main__":
    main()
