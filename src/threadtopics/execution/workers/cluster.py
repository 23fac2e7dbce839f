"""The same tasks on a Dask cluster. Dask schedules them, and runs a lost one again."""

import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import dask
from distributed import Client, KilledWorker
from distributed.client import FutureCancelledError

from threadtopics.errors import ClusterError, names_flags, naming_flags, option
from threadtopics.execution.workers.local import Result, Workers
from threadtopics.store.block_files import load_block
from threadtopics.store.versions import versions

_CONNECT_SECONDS = 15
_WAIT_FOR_A_WORKER_SECONDS = 120


class ClusterWorkers(Workers):
    is_remote = True

    def __init__(self, client: Client, jobs: int | None) -> None:
        super().__init__(jobs)
        self._client = client
        # A worker reads a block once and keeps it. Dask sends the block's tasks to that worker.
        self._blocks: dict[Path, Any] = {}

    def map(
        self, task: Callable[[Any, Any], Result], items: Iterable[Any], shared: Any
    ) -> Generator[Result, None, None]:
        return self._in_order(((partial(task, item),) for item in items), shared)

    def map_blocks(
        self, task: Callable[..., Result], paths: Sequence[Path], shared: Any
    ) -> Iterator[Result]:
        for path in paths:
            if path not in self._blocks:
                self._blocks[path] = self._client.submit(load_block, path, pure=False)
        return self._in_order([(task, self._blocks[path], path) for path in paths], shared)

    def check_storage(self, folder: Path) -> None:
        probe = folder.resolve() / f".probe-{uuid.uuid4().hex}"
        probe.touch()
        try:
            answers = self._client.run(_look_at, probe)
        except ModuleNotFoundError as error:
            raise ClusterError("A worker lacks threadtopics; install it on every one.") from error
        finally:
            probe.unlink()
        for address, (sees_probe, installed) in answers.items():
            if not sees_probe:
                raise ClusterError(
                    f"The worker {address} cannot see {folder}; choose an {option('output')} on "
                    "storage that every worker has at the same path."
                )
            # A worker may lack an optional package that its tasks do not use.
            for name, release in versions().items():
                if installed.get(name, release) != release:
                    raise ClusterError(
                        f"The worker {address} has {name} {installed[name]} and this machine "
                        f"{release}; install the same versions everywhere."
                    )

    def _in_order(
        self, calls: Iterable[tuple[Any, ...]], shared: Any
    ) -> Generator[Any, None, None]:
        """Each call is a function and its first arguments."""
        # Unlike scattered data, the result of a task is made again when its worker dies.
        sent = self._submit(_Parcel(shared).open, key=f"shared-{uuid.uuid4().hex}")
        in_flight = 4 * max(sum(self._client.nthreads().values()), 1)
        waiting: deque[Any] = deque()
        for call in calls:
            waiting.append(self._submit(_call, names_flags(), *call, sent, pure=False))
            if len(waiting) >= in_flight:
                yield _result(waiting.popleft())
        while waiting:
            yield _result(waiting.popleft())

    def _submit(self, *call: Any, **options: Any) -> Any:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "100 GB"}):
            return self._client.submit(*call, **options)


def _call(with_flags: bool, task: Callable[..., Result], *arguments: Any) -> Result:
    """A worker's messages name options as those of its caller do."""
    with naming_flags() if with_flags else nullcontext():
        return task(*arguments)


class _Parcel:
    """Keeps Dask from looking inside a value for tasks and rebuilding it."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def open(self) -> Any:
        return self._value


@contextmanager
def connect(scheduler: str | Client, jobs: int | None) -> Iterator[ClusterWorkers]:
    """A client that the caller gave stays open."""
    try:
        client: Client = (
            Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
            if isinstance(scheduler, str)
            else scheduler
        )
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"No Dask scheduler answers at {scheduler}; start one with 'dask scheduler' and give "
            "the address that it prints."
        ) from error
    try:
        _wait_for_a_worker(client)
        yield ClusterWorkers(client, jobs)
    finally:
        if client is not scheduler:
            client.close()


def _wait_for_a_worker(client: Client) -> None:
    try:
        client.wait_for_workers(1, timeout=_WAIT_FOR_A_WORKER_SECONDS)
    except OSError as error:  # A time-out is one too.
        raise ClusterError(
            "The cluster has no workers; start some with 'dask worker' and run the command again."
        ) from error


def _result(future: Any) -> Any:
    try:
        while True:
            try:
                return future.result(timeout=1)
            except TimeoutError:
                _wait_for_a_worker(future.client)
    except KilledWorker as error:
        raise ClusterError(
            "One task killed several workers; give them more memory and run the command again."
        ) from error
    except (FutureCancelledError, ConnectionError) as error:
        raise ClusterError(
            "The scheduler was lost; run the same command again to resume."
        ) from error


def _look_at(probe: Path) -> tuple[bool, dict[str, str]]:
    return probe.exists(), versions()
