"""Detect a hardened macOS app, which the system would kill when it runs numba's compiled code."""

import os
import re
import subprocess  # nosec B404 (codesign is the documented way to read a signature)
import sys
from functools import cache
from types import ModuleType
from typing import Any

from ..translation import tr

ON_MACOS = sys.platform == "darwin"

# allow-jit is not among them: it covers only memory mapped with MAP_JIT, which LLVM does not use.
_ENTITLEMENTS = ("allow-unsigned-executable-memory", "disable-executable-page-protection")


def may_compile() -> bool:
    """Tell whether numba's kernels may run in this process."""
    signature = _signature() if ON_MACOS else ""
    is_hardened = re.search(r"flags=\w+\([^)]*\bruntime\b", signature)
    return not is_hardened or any(f"com.apple.security.cs.{name}" in signature for name in _ENTITLEMENTS)


def check_may_compile() -> None:
    from geotopo_core.errors import GeoTopoError

    if not may_compile():
        raise GeoTopoError(cannot_compile())


def cannot_compile() -> str:
    return tr(
        "This QGIS app is signed so that macOS would close it when GeoTopo runs its compiled code. Use "
        "conda-forge's QGIS, or run GeoTopo's Python library outside QGIS and open its results here."
    )


def guard_console(library: ModuleType) -> None:
    """Give the same message to whoever uses the library from QGIS's Python console."""
    look_up = library.__getattr__

    def checked(name: str) -> Any:
        if name in library.__all__:
            check_may_compile()
        return look_up(name)

    if ON_MACOS:
        vars(library)["__getattr__"] = checked


@cache
def _signature() -> str:
    command = ["/usr/bin/codesign", "--display", "--verbose", "--entitlements", "-", str(os.getpid())]
    shown = subprocess.run(command, capture_output=True)  # nosec B603 (a fixed command)
    return (shown.stdout + shown.stderr).decode(errors="replace")
