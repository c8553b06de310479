"""The parts of `python -m benchmarks` that time whole commands. Each prints one table."""

import gzip
import json
import shutil
import statistics
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from benchmarks.jobs import Inputs, Job, all_jobs
from benchmarks.processes import CommandFailed, Measured, measure, module, qgis_process
from benchmarks.tables import print_table
from geotopo_core.data import TOWN
from geotopo_core.defaults.streets import MAX_DISTANCE_M, N_ITER, N_TYPES

WARM_UP_SCALE = 0.01


@dataclass
class Bench:
    """`cities` keeps the generated inputs between runs; `scratch` takes the outputs."""

    data: Path | None
    cities: Path
    scratch: Path
    scale: float
    sweeps: int
    only: Sequence[str]
    failures: list[str] = field(default_factory=list)
    _discovered: dict[str, Measured] = field(default_factory=dict)

    def city(self, scale: float, light: bool = False) -> Path:
        folder = self.cities / f"{'light' if light else 'scale'}-{scale:g}"
        measure(module("city", folder, "--scale", scale, *["--light"] * light))
        return folder

    def generated(self, scale: float) -> Inputs:
        city = self.city(scale)
        files = (
            str(city / name) for name in ("photos.gpkg", "city.osm", "images", "tagged.csv", "queries.csv")
        )
        photos, osm, images, tagged, queries = files
        return Inputs(str(city), photos, osm, images, tagged, queries, 50, self.sweeps)

    @cached_property
    def paper(self) -> Inputs:
        return self.generated(self.scale)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def in_qgis(self, job: Job) -> Measured:
        return measure(qgis_process(f"geotopo:{job.algorithm}", job.parameters), self._empty_photo_cache())

    def _empty_photo_cache(self) -> dict[str, str]:
        return {"GEOTOPO_CACHE": str(self.new_folder())}

    def warm_up(self) -> None:
        """Compile every kernel, so that no timing includes it."""
        inputs, out = self.generated(WARM_UP_SCALE), self.new_folder()
        measure(module("jobs", inputs, out, *self._names(all_jobs(inputs, out))), self._empty_photo_cache())
        measure(qgis_process("geotopo:installdependencies", {"CHECK_ONLY": True}))

    def _names(self, jobs: dict[str, Job]) -> list[str]:
        return [name for name, job in jobs.items() if not self.only or job.algorithm in self.only]

    def algorithms(self, inputs: Inputs) -> None:
        jobs, python_out, rows = all_jobs(inputs, self.new_folder()), self.new_folder(), []
        for name in self._names(jobs):
            row: dict[str, object] = {"algorithm": name}
            rows.append(row)
            try:
                row["qgis_process"] = through_qgis = self.in_qgis(jobs[name])
                self._discovered[name + str(inputs)] = through_qgis
                row["Python"] = run = measure(
                    module("jobs", inputs, python_out, name), self._empty_photo_cache()
                )
                row["longest wait to cancel"] = run.output.strip()
            except CommandFailed as error:
                row["failed"] = "yes"
                self.failures.append(str(error))
        print_table(rows)

    def small(self) -> None:
        assert self.data
        tagged = self.scratch / "dresden.csv"
        with gzip.open(self.data / "photos/dresden/photos.csv.gz") as packed, tagged.open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        city, images = str(self.data / "san_francisco"), str(self.data / "photos/street/images")
        self.algorithms(Inputs(city, None, str(TOWN), images, str(tagged), str(tagged), N_TYPES, N_ITER))

    def large(self) -> None:
        self.algorithms(self.paper)

    def script(self) -> None:
        inputs, out = self.paper, self.new_folder()
        rival = measure(
            module("rival_script", inputs.city, out / "rival.gpkg", inputs.n_types, inputs.sweeps)
        )
        sampling = f"{rival.output.split()[-1]} s of it sampling"
        rows = [
            {"files to typed streets": f"the script, {inputs.sweeps} sweeps ({sampling})", "took": str(rival)}
        ]
        for name, target in (("discoverstreettypes, wmlda", 3), ("discoverstreettypes", 1.5)):
            ours = self._discovered.get(name + str(inputs)) or self.in_qgis(all_jobs(inputs, out)[name])
            ratio = {"ratio": f"{rival.seconds / ours.seconds:.1f}x", "target": f"{target}x, under 2 GB"}
            rows.append({"files to typed streets": name, "took": str(ours), **ratio})
        print_table(rows)

    def join(self) -> None:
        streets, items, out = self.paper["streets.gpkg"], self.paper["texts.gpkg"], self.new_folder()
        theirs = {"INPUT": items, "INPUT_2": streets, "FIELDS_TO_COPY": "fid", "MAX_DISTANCE": MAX_DISTANCE_M}
        theirs |= {"DISCARD_NONMATCHING": True, "OUTPUT": out / "joined.gpkg"}
        rival = measure(qgis_process("native:joinbynearest", theirs))
        rows = [{"file to file": "QGIS's join by nearest", "took": str(rival)}]
        for nearest, name in ((True, "nearest only"), (False, "every street within the limit")):
            parameters = {
                "STREETS": streets,
                "ITEMS": items,
                "NEAREST": nearest,
                "OUTPUT": out / f"{nearest}.gpkg",
            }
            ours = measure(qgis_process("geotopo:assigntostreets", parameters))
            ratio = {"ratio": f"{rival.seconds / ours.seconds:.1f}x", "target": "5x"}
            rows.append({"file to file": f"assigntostreets, {name}", "took": str(ours), **ratio})
        print_table(rows)

    def tenfold(self) -> None:
        cities = self.paper.city, self.city(10 * self.scale, light=True)
        usual, tenfold = (json.loads(measure(module("stages", city)).output) for city in cities)
        pairs = {name: (Measured(*usual[name]), Measured(*tenfold[name])) for name in usual}
        print_table(
            [
                {
                    "stage": name,
                    "the paper's scale": small,
                    "ten times": large,
                    "time": f"{large.seconds / small.seconds:.1f}x",
                    "memory": f"{large.megabytes / small.megabytes:.1f}x",
                    "target": "12x at most",
                }
                for name, (small, large) in pairs.items()
            ]
        )

    def start(self) -> None:
        enabling = statistics.median(float(measure(module("plugin_start")).output) for _ in range(3))
        rows = [{"start": "enabling the plugin", "took": f"{enabling:.3f} s", "target": "0.1 s"}]
        jobs = all_jobs(self.generated(WARM_UP_SCALE), self.new_folder())
        for name in ("discoverstreettypes", "discoverstreettypes, wmlda"):
            command = qgis_process("geotopo:discoverstreettypes", jobs[name].parameters)
            first, second = (
                measure(command, cache) for cache in [{"NUMBA_CACHE_DIR": str(self.new_folder())}] * 2
            )
            said = ["compiling" in run.output for run in (first, second)]
            rows.append(
                {
                    "start": f"compiling in the first {name}",
                    "took": f"{first.seconds - second.seconds:.1f} s",
                    "target": "20 s",
                    "says so, and only once": "yes" if said == [True, False] else "no",
                }
            )
        print_table(rows)
