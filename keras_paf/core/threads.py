"""Ordered, bounded work on other threads."""

import functools
import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import cv2

# OpenCV's count respects a container's quota. One photo gains nothing from more than 8.
CORES = min(cv2.getNumberOfCPUs(), 8)

_caller = threading.local()


@contextmanager
def on_cores(most: int) -> Iterator[None]:
    """Within this, the calling thread's work takes at most this many cores."""
    before = getattr(_caller, "cores", None)
    _caller.cores = min(most, before or most)
    try:
        yield
    finally:
        _caller.cores = before


def available_cores() -> int:
    return getattr(_caller, "cores", None) or CORES


def map_ahead[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], workers: int = CORES, ahead: int = 0
) -> Iterator[Result]:
    """`map` on threads, taking only a few items more than have been asked for.

    If `items` itself fails, the results already under way are yielded first.
    """
    with _failing_last(items) as source, ThreadPoolExecutor(workers) as pool:
        yield from pool.map(work, source, buffersize=ahead or 2 * workers)


def read_ahead[Item](items: Iterator[Item]) -> Iterator[Item]:
    """The same items, none of which is None, made a little ahead on another thread."""
    made = map_ahead(lambda _: next(items, None), itertools.count(), 1)
    return iter(made.__next__, None)


def map_on_cores[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], cores: int
) -> Iterator[Result]:
    """`map_ahead` with a core for each call, which does more than sharing all of them for each."""
    return map_ahead(on_cores(1)(work), items, cores)


def share_out[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`map` for a few short jobs: one to each core, and any left over on all the cores in turn.

    The caller works too, beside threads that are kept waiting. Starting threads for each call, as
    `map_ahead` does, would add a tenth to such work.
    """
    cores = available_cores()
    even = len(items) // cores * cores if cores > 1 else 0
    waiting, results = iter(range(even)), {}

    @on_cores(1)
    def take_turns() -> None:
        for at in waiting:
            results[at] = work(items[at])

    helpers = [_helpers(os.getpid()).submit(take_turns) for _ in range(cores - 1 if even else 0)]
    take_turns()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return [results[at] if at < even else work(items[at]) for at in range(len(items))]


@functools.cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """By process, as a forked child has none of its parent's threads. They start when needed."""
    return ThreadPoolExecutor(cv2.getNumberOfCPUs())


def with_next[Item](items: Iterator[Item]) -> Iterator[tuple[Item, Item | None]]:
    """Each item with the one after it. If `items` fails, the last one is yielded first."""
    with _failing_last(items) as source:
        yield from itertools.pairwise(itertools.chain(source, [None]))


@contextmanager
def _failing_last[Item](items: Iterable[Item]) -> Iterator[Iterator[Item]]:
    """The items up to any failure, which is raised at the end of the block.

    A reader that looks ahead would otherwise lose those that it holds.
    """
    failure = None

    def until_failure() -> Iterator[Item]:
        nonlocal failure
        try:
            yield from items
        except Exception as error:
            failure = error

    yield until_failure()
    if failure:
        raise failure
