"""Several streams, read side by side."""

from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def interleaved(streams: list[Generator[T, None, None]], threads: int) -> Generator[T, None, None]:
    """The items of all the streams as they become ready. Each thread is at most one item ahead of the caller."""
    waiting = iter(streams)
    try:
        with ThreadPoolExecutor(threads, "tensorberg-search") as pool:
            running: dict[Future[T | None], Iterator[T]] = {}

            def advance(stream: Iterator[T]) -> None:
                running[pool.submit(lambda: next(stream, None))] = stream

            for first in islice(waiting, threads):
                advance(first)
            while running:
                for done in wait(running, return_when=FIRST_COMPLETED).done:
                    stream = running.pop(done)
                    if (item := done.result()) is not None:
                        advance(stream)
                        yield item
                    elif following := next(waiting, None):
                        advance(following)
    finally:
        for each in streams:
            each.close()
