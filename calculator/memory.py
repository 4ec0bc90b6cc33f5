"""Tunes glibc's allocator for many threads that each may allocate large arrays.

By default each thread keeps the memory that it freed in an arena of its own, so a worker grows
with every thread that serves a large request. Other C libraries are left alone.
"""

import ctypes
import gc

lazy import pyarrow as pa

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from <malloc.h>

_libc = ctypes.CDLL(None)
_is_glibc = hasattr(_libc, "gnu_get_libc_version")


def configure_allocator() -> None:
    """Call this before any thread starts."""
    if _is_glibc:
        _libc.mallopt(M_ARENA_MAX, 1)
        # Reusing freed arrays until `release_free_memory` saves a page fault for each 4 KiB.
        _libc.mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
        _libc.mallopt(M_TRIM_THRESHOLD, 256 * 2**20)


def release_free_memory() -> None:
    gc.collect()  # Django keeps each request, with its pasted text, in a reference cycle
    pa.default_memory_pool().release_unused()
    if _is_glibc:
        _libc.malloc_trim(0)
