"""Engines that take turns, and the lines of the resulting tables."""

import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

HEADER = "| Job | Engine | Seconds (range) | Relative | Recall | Bytes read |\n|---|---|--:|--:|--:|--:|"


@dataclass
class Engine:
    """`work` takes the number of the run. `counter` gives the bytes that the engine has read so far."""

    name: str
    work: Callable[[int], Any]
    runs: int
    counter: Callable[[], int] | None = None
    table_bytes: int = 0
    recall: float | None = None
    seconds: list[float] = field(default_factory=list)
    results: list[Any] = field(default_factory=list)
    bytes_read: int = 0

    def run(self) -> None:
        before, start = self.counter() if self.counter else 0, time.perf_counter()
        self.results.append(self.work(len(self.results)))
        self.seconds.append(time.perf_counter() - start)
        self.bytes_read += self.counter() - before if self.counter else 0


def race(*engines: Engine) -> None:
    """Spreads each engine's runs evenly, so that a change in the machine's speed meets them all alike."""
    turns = [(run / engine.runs, order) for order, engine in enumerate(engines) for run in range(engine.runs)]
    for _, order in sorted(turns):
        engines[order].run()


def file_bytes_read(process: int | str = "self") -> int:
    """What a process has read from files, whether or not they were in the page cache."""
    return int(Path(f"/proc/{process}/io").read_text().partition("rchar:")[2].split()[0])


def lines(job: str, *engines: Engine) -> list[str]:
    """Each engine's median time, and its ratio to that of the first engine."""
    found, peer = [], statistics.median(engines[0].seconds)
    for engine in engines:
        median = statistics.median(engine.seconds)
        spread = f" ({_number(min(engine.seconds))}-{_number(max(engine.seconds))})" if engine.runs > 1 else ""
        relative = f"{peer / median:,.1f}x faster" if median < peer / 1.5 else f"{median / peer:.2f}x the time"
        cells = (
            job if engine is engines[0] else "",
            engine.name,
            _number(median) + spread,
            "" if engine is engines[0] else relative,
            "" if engine.recall is None else f"{engine.recall:.3f}",
            f"{engine.bytes_read / engine.runs / engine.table_bytes:.1%}" if engine.counter else "",
        )
        found.append(f"| {' | '.join(cells)} |")
    print(*found, sep="\n", file=sys.stderr, flush=True)
    return found


def _number(seconds: float) -> str:
    return np.format_float_positional(seconds, 3, fractional=False, trim="-")
