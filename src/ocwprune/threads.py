"""The parallel `map` that a run hands to its parts."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

_ROWS_AT_ONCE = 200_000  # over all threads, each of which holds a few hundred values a row
_ROWS_WORTH_THREADS = 1000
_libraries = cache(ThreadpoolController)


@contextmanager
def threads(cores: int | None, rows: int) -> Iterator[Map]:
    """Yield a parallel `map`. BLAS keeps to one thread, so no sum depends on the core count."""
    pool = ThreadPoolExecutor(cores or min(joblib.cpu_count(), max(2, _ROWS_AT_ONCE // rows)))
    try:
        with _libraries().limit(limits=1, user_api="blas"):
            yield map if cores == 1 else pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def for_fits(map_: Map, rows: int) -> Map:
    """Return the `map` for NumPy's work. On few rows, threads would only queue for the GIL."""
    return map_ if rows >= _ROWS_WORTH_THREADS else map
