"""The first map after an install beside a later one, and what each kernel takes to compile.

python -m benchmarks.first_map [EXTRACT]
"""

import json
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.harness.processes import measure, module
from benchmarks.harness.tables import print_table


def make_map(extract: str, folder: Path) -> dict[str, list[float]]:
    """Write a styled layer. Return the processor seconds of each compilation, by kernel."""
    from numba.core import event

    import geotopo_core as gt
    from geotopo_core.data import TOWN

    seconds, started = defaultdict(list), []

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            started.append(time.thread_time())

        def on_end(self, compiled: event.Event) -> None:
            took, kernel = time.thread_time() - started.pop(), compiled.data["dispatcher"].py_func
            # A helper's time counts for the kernel that calls it.
            if not started:
                seconds[f"{kernel.__module__}.{kernel.__name__}"].append(took)

    with event.install_listener("numba:compile", Listener()):
        gt.discover(extract or TOWN).to_file(folder / "types.gpkg")
    return seconds


def main(extract: str = "", folder: str = "") -> None:
    if folder:
        print(json.dumps([make_map(extract, Path(folder)), time.process_time()]))
        return
    with tempfile.TemporaryDirectory() as scratch:
        command, cache = module("first_map", extract, scratch), {"NUMBA_CACHE_DIR": scratch}
        first, later = measure(command, cache), measure(command, cache)
    (kernels, first_cpu), (_, later_cpu) = json.loads(first.output), json.loads(later.output)
    rows = [("wall", first.seconds, later.seconds), ("processor", first_cpu, later_cpu)]
    print_table(
        [
            {"time": name, "first": f"{a:.1f} s", "later": f"{b:.1f} s", "ratio": f"{a / b:.1f}"}
            for name, a, b in rows
        ]
    )
    print_table(
        [
            {"kernel": name, "compiled": len(times), "took": f"{sum(times):.2f} s"}
            for name, times in kernels.items()
        ]
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
