"""Tell a lack of memory from other failures. Nothing here imports a library, as that may fail."""

import errno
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


def is_lack_of_memory(error: BaseException) -> bool:
    """At the limit a library may fail in any way, such as a panic or a failed import."""
    if isinstance(error, MemoryError) or isinstance(error.__context__, MemoryError):
        return True
    if isinstance(error, OSError) and error.errno:
        return error.errno == errno.ENOMEM
    is_meant = isinstance(error, ThreadtopicsError | KeyboardInterrupt | SystemExit)
    if is_meant or not (limit := address_limit()):
        return False
    peak = re.search(rb"VmPeak:\s*(\d+)", Path("/proc/self/status").read_bytes())
    return peak is not None and int(peak[1]) * 1024 > limit - _NEAR_THE_LIMIT_BYTES
