"""Memory that is free, but that an allocator still holds."""

import ctypes
import sys


def give_back_memory() -> None:
    """Arrow and glibc keep what a step has freed, glibc for each thread apart: a gigabyte in a large city."""
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
