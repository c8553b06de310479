"""How long `geotopo demo` takes as a whole command, once its kernels are compiled."""

import statistics
import subprocess
import sys
import tempfile
import time

TARGET_S = 3.0
_RUNS = 5


def seconds_for_demo() -> float:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", "import sys, geotopo_core.cli as cli; sys.exit(cli.main())"]
        start = time.perf_counter()
        subprocess.run([*command, "demo", "--out", folder], check=True, capture_output=True)
        return time.perf_counter() - start


def main() -> None:
    seconds_for_demo()
    times = [seconds_for_demo() for _ in range(_RUNS)]
    print(
        f"geotopo demo: median {statistics.median(times):.2f} s, "
        f"slowest of {_RUNS} {max(times):.2f} s (target {TARGET_S:g} s)"
    )


if __name__ == "__main__":
    main()
