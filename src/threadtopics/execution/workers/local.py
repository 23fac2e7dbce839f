"""Tasks on this machine's threads."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from threadtopics.errors import SettingError, option
from threadtopics.parallel import available_cores, ordered_map
from threadtopics.progress import progress
from threadtopics.store.block_files import load_block

Result = TypeVar("Result")


class Workers:
    """A pool of threads. Tasks are module-level functions that may safely run twice."""

    is_remote = False

    def __init__(self, jobs: int | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise SettingError(f"Set {option('jobs')} to 1 or more, not {jobs}.")
        self.jobs = min(jobs or available_cores(), 4 * available_cores())

    def map(
        self, task: Callable[[Any, Any], Result], items: Iterable[Any], shared: Any
    ) -> Generator[Result, None, None]:
        """`task(item, shared)` for each item, in order. Items are taken a few at a time."""
        yield from ordered_map(lambda item: task(item, shared), items, self.jobs)

    def map_blocks(
        self, task: Callable[..., Result], paths: Sequence[Path], shared: Any
    ) -> Iterator[Result]:
        """`task(block, its path, shared)` for each block file, in order."""
        return ordered_map(lambda path: task(load_block(path), path, shared), paths, self.jobs)

    def run(self, label: str, task: Callable[..., Any], items: Sequence[Any], shared: Any) -> None:
        """Like `map`, for tasks that write their results to files."""
        with progress(label, len(items)) as advance:
            for _ in self.map(task, items, shared):
                advance(1)

    def check_storage(self, folder: Path) -> None:
        """Refuse a folder that the workers do not share."""
