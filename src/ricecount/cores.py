"""How many cores this process may use, and how to use them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from loky import cpu_count

# Maps a function over items, in order, with about so many under way at once: here in threads, or on a cluster.
Spread = Callable[[Callable[[Any], Any], Iterable[Any], int], Iterator[Any]]

MOST_PHOTOS_IN_FLIGHT = 6  # each holds its decoded pixels


def usable_cores() -> int:
    """Honours the affinity mask and a container's CPU quota."""
    return int(cpu_count())


def photos_in_flight() -> int:
    return min(usable_cores() + 1, MOST_PHOTOS_IN_FLIGHT)


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """Like `map`, in order. It reads only a little ahead, so memory does not grow with the job."""
    threads = threads or usable_cores()
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= 4 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
