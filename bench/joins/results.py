"""Timing, and the record of each measurement."""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Pairs = NDArray[np.int64]
FOLDER = Path(__file__).parent.parent / "results" / "joins"


@dataclass
class Result:
    """One engine on one job. `share` is the part of the queries that it was given."""

    job: str
    engine: str
    first: float
    seconds: list[float]
    peak_mb: int
    share: float = 1
    recall: float | None = None
    shuffle_bytes: int | None = None
    note: str = ""
    rows: int | None = None

    @property
    def median(self) -> float:
        """The warm time, scaled to all the queries."""
        return statistics.median(self.seconds or [self.first]) / self.share


def _machine() -> str:
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    cpu = {name.strip(): value.strip() for name, _, value in lines}
    features = cpu.get("flags", cpu.get("Features", "")).split()
    vectors = {"avx512f": "AVX-512", "avx2": "AVX2", "sve": "SVE", "asimd": "Neon"}
    widest = [name for feature, name in vectors.items() if feature in features]
    return " with ".join([f"{len(os.sched_getaffinity(0))} cores of {cpu.get('model name', 'a CPU')}", *widest[:1]])


@dataclass
class Suite:
    """The results of one run, whose times can be compared with each other."""

    name: str
    runs: int
    quick: bool
    machine: str = field(default_factory=_machine)
    results: list[Result] = field(default_factory=list)
    skip_baseline: bool = False
    #: A regular expression for the jobs to run, in the suites whose jobs stand alone.
    only: str = ""

    def measure(
        self, job: str, engine: str, work: Callable[[], T], *, warm: int | None = None, process: int | str = "self"
    ) -> tuple[Result, T]:
        """Times a first run and then the warm ones, and notes the process's peak resident memory."""
        Path(f"/proc/{process}/clear_refs").write_text("5")
        seconds = []
        for _ in range(1 + (self.runs if warm is None else min(warm, self.runs))):
            start = time.perf_counter()
            value = work()
            seconds.append(time.perf_counter() - start)
        peak = Path(f"/proc/{process}/status").read_text().partition("VmHWM:")[2].split()[0]
        result = Result(job, engine, seconds[0], seconds[1:], int(peak) // 1024)
        self.results.append(result)
        print(f"{job}: {engine}: {' '.join(f'{s:.2f}' for s in seconds)} s", file=sys.stderr, flush=True)
        return result, value

    def runs_peer(self, module: str) -> bool:
        """A quick run leaves out a peer that is not installed, since the tests do not install them all."""
        if missing := self.quick and find_spec(module) is None:
            print(f"{self.name}: left out {module}, which is not installed", file=sys.stderr)
        return not missing

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{self.name}.json").write_text(json.dumps(asdict(self), indent=1))

    def save_unfinished(self) -> None:
        """Keeps the results so far where they cannot be published."""
        self.save(FOLDER / "unfinished")

    def fill_from(self, earlier: "Suite") -> None:
        """Adds an earlier run's lines for the jobs that this one has left out."""
        order = list(dict.fromkeys(result.job for result in earlier.results + self.results))
        renewed = {result.job for result in self.results}
        self.results += [result for result in earlier.results if result.job not in renewed]
        self.results.sort(key=lambda result: order.index(result.job))


def load(file: Path) -> Suite:
    saved = json.loads(file.read_text())
    return Suite(**saved | {"results": [Result(**fields) for fields in saved["results"]]})


def encode(left: NDArray[np.integer], right: NDArray[np.integer]) -> Pairs:
    return np.asarray(left, np.int64) << 32 | np.asarray(right, np.int64)


def recall(found: Pairs, truth: Pairs) -> float:
    return float(np.isin(truth, found).mean())


def verify(found: Pairs, truth: Pairs, promised: float) -> float:
    """The recall of one of our joins, which must have no false or repeated pair and keep its promise."""
    if len(np.unique(found)) != len(found) or not np.isin(found, truth).all():
        raise AssertionError("The join returned a false or a repeated pair")
    share = recall(found, truth)
    if share < promised - 4 * (promised * (1 - promised) / len(truth)) ** 0.5:
        raise AssertionError(f"The join found {share} of the pairs, and promised {promised}")
    return share
