"""The parts of `python -m benchmarks` that time whole commands. Each prints one table."""

import gzip
import json
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from benchmarks.harness.processes import ROOT, CommandFailed, Measured, measure, module, qgis_process
from benchmarks.harness.tables import print_table
from benchmarks.jobs import Inputs, all_jobs, answer_jobs, street_jobs
from geotopo_core.data import TOWN
from geotopo_core.defaults.streets import MAX_DISTANCE_M, N_ITER, N_TYPES

WARM_UP_SCALE = 0.01
DEMO = [sys.executable, "-c", "import sys, geotopo_core.cli as cli; sys.exit(cli.main())", "demo", "--out"]
_SHORT_RUNS = 3


@dataclass
class Bench:
    """`cities` keeps the generated inputs, `scratch` takes the outputs, and `old` is a released checkout."""

    data: Path | None
    cities: Path
    scratch: Path
    scale: float
    sweeps: int
    only: Sequence[str]
    old: Path | None
    failures: list[str] = field(default_factory=list)
    _measured: dict[tuple[Inputs, str, bool], Measured] = field(default_factory=dict)
    _folders: dict[Inputs, Path] = field(default_factory=dict)

    def generated(self, scale: float) -> Inputs:
        city = self.cities / f"scale-{scale:g}"
        measure(module("city", city, "--scale", scale))
        files = (
            str(city / name) for name in ("photos.gpkg", "city.osm", "images", "tagged.csv", "queries.csv")
        )
        photos, osm, images, tagged, queries = files
        return Inputs(str(city), photos, osm, images, tagged, queries, 50, self.sweeps)

    @cached_property
    def paper(self) -> Inputs:
        return self.generated(self.scale)

    @cached_property
    def real(self) -> Inputs:
        assert self.data
        tagged = self.scratch / "dresden.csv"
        with gzip.open(self.data / "photos/dresden/photos.csv.gz") as packed, tagged.open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        city, images = str(self.data / "san_francisco"), str(self.data / "photos/street/images")
        return Inputs(city, None, str(TOWN), images, str(tagged), str(tagged), N_TYPES, N_ITER)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def run(self, inputs: Inputs, name: str, in_qgis: bool, root: Path = ROOT) -> Measured:
        """One job. It finds what earlier ones left, and no earlier output of its own."""
        out = self._folders.setdefault(inputs, self.new_folder())
        job = all_jobs(inputs, out)[name]
        for output in filter(None, map(job.parameters.get, ("OUTPUT", "PLACES"))):
            Path(str(output)).unlink(missing_ok=True)
        if in_qgis:
            return self._in(root, qgis_process(f"geotopo:{job.algorithm}", job.parameters, root))
        return self._in(root, module("jobs", inputs, out, name))

    def timed(self, inputs: Inputs, name: str, in_qgis: bool) -> Measured:
        """`run`, once for all the parts that ask for it."""
        if (inputs, name, in_qgis) not in self._measured:
            self._measured[inputs, name, in_qgis] = self.run(inputs, name, in_qgis)
        return self._measured[inputs, name, in_qgis]

    def _in(self, root: Path, command: list[str]) -> Measured:
        """With an empty photo cache. Another checkout keeps its kernels and its profile outside itself."""
        variables = {"GEOTOPO_CACHE": self.new_folder()}
        if root != ROOT:
            variables |= {
                "NUMBA_CACHE_DIR": self.cities / "kernels",
                "GEOTOPO_PROFILE": self.scratch / "profile",
            }
        return measure(command, {name: str(path) for name, path in variables.items()}, root)

    def warm_up(self) -> None:
        """Compile every kernel, so that no timing includes it."""
        inputs = self.generated(WARM_UP_SCALE)
        self._in(ROOT, module("jobs", inputs, self.new_folder(), *self._names()))
        self._in(ROOT, [*DEMO, str(self.new_folder())])
        measure(qgis_process("geotopo:installdependencies", {"CHECK_ONLY": True}))

    def _names(self) -> list[str]:
        jobs = all_jobs(self.paper, self.scratch)
        return [name for name, job in jobs.items() if not self.only or job.algorithm in self.only]

    def algorithms(self, inputs: Inputs, *, twice: bool) -> None:
        """Unless `twice`, long jobs run in Python alone."""
        jobs, rows = all_jobs(inputs, self.scratch), []
        for name in self._names():
            row: dict[str, object] = {"algorithm": name, "qgis_process": "", "Python": ""}
            rows.append(row)
            try:
                if twice or not jobs[name].long:
                    row["qgis_process"] = self.timed(inputs, name, True)
                if jobs[name].call:
                    row["Python"] = run = self.timed(inputs, name, False)
                    row["longest wait to cancel"] = run.output.strip()
            except CommandFailed as error:
                row["failed"] = "yes"
                self.failures.append(str(error))
        print_table(rows)

    def small(self) -> None:
        self.algorithms(self.real, twice=True)

    def large(self) -> None:
        self.algorithms(self.paper, twice=False)

    def released(self) -> None:
        assert self.old
        name, old, rows = "discoverstreettypes", self.old, []

        def compare(work: str, then: Measured, now: Measured) -> None:
            share = f"{now.seconds / then.seconds:.2f}"
            rows.append({"work": work, "released": then, "today": now, "share of its time": share})

        def in_turn(work: str, run: Callable[[Path], Measured]) -> None:
            """The first round compiles."""
            rounds = [(run(old), run(ROOT)) for _ in range(1 + _SHORT_RUNS)]
            compare(work, *map(_middle, zip(*rounds[1:], strict=True)))

        in_turn("geotopo demo", lambda root: self._in(root, [*DEMO, str(self.new_folder())]))
        small = self.real if self.data else self.generated(WARM_UP_SCALE)
        ways = {"qgis_process": True, "Python": False}
        for way, in_qgis in ways.items():
            in_turn(f"a small city, {way}", partial(self.run, small, name, in_qgis))
        self.run(self.generated(WARM_UP_SCALE), name, False, old)
        for way, in_qgis in ways.items():
            then = self.run(self.paper, name, in_qgis, old)
            compare(f"the paper's scale, {way}", then, self.timed(self.paper, name, in_qgis))
        print_table(rows)

    def script(self) -> None:
        inputs, out = self.paper, self.new_folder()
        rival = measure(
            module("rivals.rival_script", inputs.city, out / "rival.gpkg", inputs.n_types, inputs.sweeps)
        )
        sampling = f"{rival.output.split()[-1]} s of it sampling"
        rows = [
            {"files to typed streets": f"the script, {inputs.sweeps} sweeps ({sampling})", "took": str(rival)}
        ]
        for name in "discoverstreettypes, wmlda", "discoverstreettypes":
            ours = self.timed(inputs, name, False)
            ratio = {"ratio": f"{rival.seconds / ours.seconds:.1f}x"}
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
            ratio = {"ratio": f"{rival.seconds / ours.seconds:.1f}x"}
            rows.append({"file to file": f"assigntostreets, {name}", "took": str(ours), **ratio})
        print_table(rows)

    def tenfold(self) -> None:
        """Stages are timed once all is loaded. Whole jobs include starting, which a tenth feels more."""
        cities = self.generated(self.scale / 10), self.paper
        first = self.generated(WARM_UP_SCALE).city
        tenth, whole = (
            json.loads(measure(module("harness.stages", first, each.city)).output) for each in cities
        )
        pairs = {name: (Measured(*tenth[name]), Measured(*whole[name])) for name in tenth}
        for name, job in (
            street_jobs(self.paper, self.scratch) | answer_jobs(self.paper, self.scratch)
        ).items():
            if job.call and not job.long and name in self._names():
                pairs[name] = (self.timed(cities[0], name, False), self.timed(cities[1], name, False))
        print_table(
            [
                {
                    "stage or job": name,
                    "a tenth": small,
                    "the paper's scale": large,
                    "time": f"{large.seconds / small.seconds:.1f}x",
                    "memory": f"{large.megabytes / small.megabytes:.1f}x",
                }
                for name, (small, large) in pairs.items()
            ]
        )

    def start(self) -> None:
        enabling = statistics.median(
            float(measure(module("harness.plugin_start"), {"QT_QPA_PLATFORM": "offscreen"}).output)
            for _ in range(3)
        )
        rows = [{"start": "enabling the plugin", "took": f"{enabling:.3f} s"}]
        demo = _middle([self._in(ROOT, [*DEMO, str(self.new_folder())]) for _ in range(_SHORT_RUNS)])
        rows.append({"start": "geotopo demo", "took": str(demo)})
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
                    "says so, and only once": "yes" if said == [True, False] else "no",
                }
            )
        print_table(rows)


def _middle(runs: Sequence[Measured]) -> Measured:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
