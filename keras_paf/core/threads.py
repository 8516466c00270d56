"""Ordered, bounded work on other threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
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
