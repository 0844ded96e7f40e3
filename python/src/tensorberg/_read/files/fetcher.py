"""Many byte ranges of many files, in as few round trips as the storage allows."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from tensorberg._read.files.reader import FileReader, FileRef

#: Arrow's S3 client has about this many connections.
REMOTE_REQUESTS = 25
_LOCAL_THREADS, _LOCAL_READS_EACH = 4, 64


class Span(NamedTuple):
    file: FileRef
    start: int
    stop: int


def request_cost(file: FileRef) -> int:
    """The bytes that a scan reads in the time of one more request among many."""
    return 2**18 if file.is_remote else 2**15


def fetch_spans(reader: FileReader, spans: Sequence[Span]) -> list[memoryview]:
    """The bytes of each span. Spans with a small gap between them share a request."""
    by_path: dict[str, list[int]] = defaultdict(list)
    for number, span in enumerate(spans):
        by_path[span.file.path].append(number)
    jobs = []
    for numbers in by_path.values():
        requests = _coalesced(spans, sorted(numbers, key=lambda number: spans[number].start))
        step = 1 if spans[numbers[0]].file.is_remote else _LOCAL_READS_EACH
        jobs += [requests[first : first + step] for first in range(0, len(requests), step)]
    found = [memoryview(b"")] * len(spans)

    def fetch(requests: list[list[int]]) -> None:
        ranges = [(spans[request[0]].start, max(spans[number].stop for number in request)) for request in requests]
        fetched = reader.ranges(spans[requests[0][0]].file, ranges)
        for request, (start, _), data in zip(requests, ranges, fetched, strict=True):
            for number in request:
                found[number] = data[spans[number].start - start : spans[number].stop - start]

    threads = REMOTE_REQUESTS if any(span.file.is_remote for span in spans) else _LOCAL_THREADS
    with ThreadPoolExecutor(threads, "tensorberg-fetch") as pool:
        list(pool.map(fetch, jobs))
    return found


def _coalesced(spans: Sequence[Span], ascending: list[int]) -> list[list[int]]:
    """The numbers of the spans of each request to one file."""
    gap = request_cost(spans[ascending[0]].file) // 4
    requests, stop = [[ascending[0]]], spans[ascending[0]].stop
    for number in ascending[1:]:
        if spans[number].start - stop > gap:
            requests.append([])
        requests[-1].append(number)
        stop = max(stop, spans[number].stop)
    return requests
