"""Tell a lack of memory from other failures. Nothing here imports a library, as that may fail."""

import errno
import math
import os
import re
import sys
from pathlib import Path

from threadtopics.errors import ThreadtopicsError

# More than a thread or our largest shared library needs.
_NEAR_THE_LIMIT_BYTES = 256 * 2**20


def address_limit() -> int | None:
    """The bytes that `ulimit -v` allows this process. Only Linux enforces that."""
    if sys.platform != "linux":
        return None
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return None if limit == resource.RLIM_INFINITY else limit


def room_left(process: int) -> float:
    """The bytes that the limit left a process of ours at its peak. There may be no limit."""
    if not (limit := address_limit()):
        return math.inf
    peak = re.search(rb"VmPeak:\s*(\d+)", Path(f"/proc/{process}/status").read_bytes())
    return limit - int(peak[1]) * 1024 if peak else math.inf


def is_lack_of_memory(error: BaseException | None) -> bool:
    """At the limit a library may fail in any way, such as a panic or a failed import."""
    if error is None or isinstance(error, KeyboardInterrupt | SystemExit):
        return False
    if isinstance(error, ThreadtopicsError):  # It may blame a file for a library's failure.
        return is_lack_of_memory(error.__context__)
    if isinstance(error, OSError) and error.errno:
        return error.errno == errno.ENOMEM
    return isinstance(error, MemoryError) or room_left(os.getpid()) < _NEAR_THE_LIMIT_BYTES
