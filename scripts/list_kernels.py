"""List the kernels of `evaluate`, then those of a default fit: python scripts/list_kernels.py"""

import json
import os
import tempfile
from importlib.resources import files


def described(kind):
    if isinstance(kind, types.Array):
        return f"{kind.dtype} {kind.ndim} {kind.layout} {'w' if kind.mutable else 'r'}"
    if isinstance(kind, types.BaseTuple):
        return [getattr(kind, "instance_class", tuple).__name__, *map(described, kind)]
    return str(kind)


with tempfile.TemporaryDirectory() as cache:
    os.environ["NUMBA_CACHE_DIR"] = cache  # Numba reads it on import.
    from numba import types
    from numba.core import event

    import threadtopics
    from threadtopics.execution.compiling import KERNELS

    with event.install_recorder("numba:compile") as fitting:
        run = threadtopics.fit(files("threadtopics") / "demo_data" / "made-up-forum.csv", jobs=1)
    with event.install_recorder("numba:compile") as evaluating:
        run.evaluate()

lines, depth = [], 0
for _, step in evaluating.buffer + fitting.buffer:
    if step.is_start and not depth:
        function = step.data["dispatcher"].py_func
        entry = [function.__module__, function.__name__, *map(described, step.data["args"])]
        lines.append(json.dumps(entry))
    depth += 1 if step.is_start else -1
KERNELS.write_text("[\n" + ",\n".join(lines) + "\n]\n")
