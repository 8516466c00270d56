"""Ordered, bounded work on other threads."""

import functools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import cv2

Item = TypeVar("Item")
Result = TypeVar("Result")

# OpenCV's count respects a container's quota. One photo gains nothing from more than 8.
CORES = min(cv2.getNumberOfCPUs(), 8)


def map_ahead(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int = CORES
) -> Iterator[Result]:
    """`map` on threads, taking only a few items more than have been asked for.

    If `items` itself fails, the results already under way are yielded first.
    """
    pending: deque[Future[Result]] = deque()
    source, failure = iter(items), None
    with ThreadPoolExecutor(workers) as pool:
        while True:
            try:
                pending.append(pool.submit(work, next(source)))
            except StopIteration:
                break
            except Exception as error:
                failure = error
                break
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    if failure:
        raise failure


def share_out(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`map` for a few short jobs. The caller works too, beside threads that are kept waiting.

    Starting threads for each call, as `map_ahead` does, would add a tenth to such work.
    """
    futures = [_helpers(os.getpid()).submit(work, item) for item in items[1:]]
    results = {0: work(items[0])} if items else {}
    for at in reversed(range(1, len(items))):
        if futures[at - 1].cancel():  # No helper has got to it yet.
            results[at] = work(items[at])
    return [results[at] if at in results else futures[at - 1].result() for at in range(len(items))]


@functools.cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """By process, as a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(max(CORES - 1, 1))


def with_next(items: Iterator[Item]) -> Iterator[tuple[Item, Item | None]]:
    """Each item with the one after it. If `items` fails, the last one is yielded first."""
    held = next(items, None)
    while held is not None:
        try:
            after = next(items, None)
        except Exception:
            yield held, None
            raise
        yield held, after
        held = after
