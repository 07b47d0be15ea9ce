"""Where jobs run: in this process, in local processes, or on a Dask cluster."""

import signal
from collections import deque
from collections.abc import Generator, Sequence
from concurrent import futures
from contextlib import ExitStack
from typing import Any

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from ocwprune.batch.job import Job, Reply, failure, run_job, warm_up
from ocwprune.errors import SettingsError

Replies = Generator[Reply]

_DIED = "Its worker process died each time, perhaps for lack of memory. Use fewer cores or lags."
_IDLE_SECONDS = 300  # after which a worker leaves, as it must if we are killed
_ONE_THREAD = {f"{each}_NUM_THREADS": "1" for each in ("OMP", "OPENBLAS", "MKL")}


def _ignore_interrupts() -> None:
    """Ctrl-C reaches every process of the terminal. The parent alone should act on it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


class _Worker:
    """A pool of one process. In a shared pool, one death would fail every job in flight."""

    def __init__(self) -> None:
        self._start()

    def _start(self) -> None:
        self._pool = ProcessPoolExecutor(
            1, timeout=_IDLE_SECONDS, initializer=_ignore_interrupts, env=_ONE_THREAD
        )

    def submit(self, *call: Any) -> futures.Future:
        try:
            return self._pool.submit(*call)
        except BrokenProcessPool:
            self.stop()
            self._start()
            return self._pool.submit(*call)

    def stop(self) -> None:
        self._pool.shutdown(kill_workers=True)


def in_local_processes(jobs: Sequence[Job], count: int) -> Replies:
    """A job whose worker dies gets one more try, since the job need not be the cause."""
    workers = [_Worker() for _ in range(count)]
    waiting, idle, retried = deque(jobs), list(workers), set()
    running: dict[futures.Future, tuple[_Worker, Job]] = {}
    try:
        futures.wait([worker.submit(warm_up, worker is workers[0]) for worker in workers])
        while waiting or running:
            while waiting and idle:
                worker, job = idle.pop(), waiting.popleft()
                running[worker.submit(run_job, job)] = worker, job
            for future in futures.wait(running, return_when=futures.FIRST_COMPLETED).done:
                worker, job = running.pop(future)
                idle.append(worker)
                if (error := future.exception()) is None:
                    yield future.result()
                elif not isinstance(error, BrokenProcessPool):
                    yield failure(job.name, error)
                elif job.name in retried:
                    yield Reply(job.name, cause=_DIED)
                else:
                    retried.add(job.name)
                    waiting.append(job)
    finally:
        for worker in workers:
            worker.stop()


def on_cluster(jobs: Sequence[Job], client: Any) -> Replies:
    """Dask itself moves a dead worker's job to another, and gives up on one that keeps killing."""
    try:
        import distributed
    except ImportError:
        raise SettingsError("A cluster needs Dask: pip install 'ocwprune[dask]'") from None
    if not isinstance(client, str | distributed.Client):
        raise SettingsError(
            f"client= takes a Dask Client or a scheduler's address, not {client!r}."
        )
    with ExitStack() as cleanup:
        if isinstance(client, str):
            try:
                client = cleanup.enter_context(distributed.Client(client, set_as_default=False))
            except (OSError, ValueError) as error:
                raise SettingsError(
                    f"No Dask scheduler answers at {client} ({error}). Start it, or check the "
                    "address."
                ) from None
        waiting = deque(jobs)
        running: dict[distributed.Future, str] = {}
        cleanup.callback(lambda: running and client.cancel(list(running)))
        client.submit(warm_up, True, pure=False).exception()  # waits
        finished = distributed.as_completed(loop=client.loop)
        while waiting or running:
            # Only a few jobs wait on the cluster, as each may carry a table.
            room = 2 * max(len(client.nthreads()), 1)
            while waiting and len(running) < room:
                job = waiting.popleft()
                running[future := client.submit(run_job, job, pure=False)] = job.name
                finished.add(future)
            name = running.pop(future := next(finished))
            try:
                yield future.result()
            except distributed.KilledWorker:
                yield Reply(name, cause=_DIED)
            except Exception as error:
                yield failure(name, error)
