"""Whole commands, timed with their peak memory.

A child's peak begins at its parent's, so this module and its callers import nothing heavy.
"""

import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
_MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


class CommandFailed(Exception):
    pass


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    output: str = ""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def megabytes(maxrss: int) -> float:
    return maxrss / _MAXRSS_PER_MB


def measure(command: list[str], environment: Mapping[str, str] | None = None, root: Path = ROOT) -> Measured:
    """`root` is the checkout whose GeoTopo runs."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        path = os.pathsep.join(filter(None, [str(root), os.environ.get("PYTHONPATH")]))
        variables = {**os.environ, "PYTHONPATH": path, **(environment or {})}
        with subprocess.Popen(command, stdout=output, stderr=errors, env=variables, cwd=root) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if status:
            raise CommandFailed(f"{' '.join(command)}\n{errors.read()[-2000:]}")
        return Measured(seconds, megabytes(usage.ru_maxrss), output.read())


def module(name: str, *arguments: object) -> list[str]:
    return [sys.executable, "-m", f"benchmarks.{name}", *map(str, arguments)]


def qgis_process(algorithm: str, parameters: Mapping[str, object], root: Path = ROOT) -> list[str]:
    """A list among the parameters gives its name once for each value; None leaves it out."""
    pairs = [
        f"{name}={each}"
        for name, value in parameters.items()
        for each in (value if isinstance(value, list) else [value])
        if each is not None
    ]
    return [str(root / "scripts" / "qgis_process"), "run", algorithm, "--", *pairs]


def hold_to_avx2() -> None:
    """Run this command again without AVX-512, which most laptops lack, unless that is already so."""
    if platform.machine() in ("x86_64", "AMD64") and "NUMBA_CPU_NAME" not in os.environ:
        limits = {
            "NUMBA_CPU_NAME": "x86-64-v3",
            "NUMBA_CPU_FEATURES": "",
            "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
            "TOMOTOPY_ISA": "avx2",
        }
        sys.exit(subprocess.run([sys.executable, *sys.orig_argv[1:]], env=os.environ | limits).returncode)
