"""Deduplication of growing parts of kernel, from text to groups, beside the MinHash libraries and Spark ML."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import corpora
import minhash_peers
import pyarrow.parquet as pq
from dedup import score, text_groups
from lake import Lake
from minhash_peers import Groups

#: Each part has every so-many-th text. The suite `dedup` measures the whole.
STEPS = (256, 64, 16, 4)


@dataclass(frozen=True)
class Engine:
    """It runs on the parts up to the step `largest`: three times on those up to `repeated`, and else twice."""

    name: str
    run: Callable[[Path], Groups]
    largest: int
    repeated: int
    process: int | str = "self"


def _engines(lake: Lake) -> list[Engine]:
    libraries = (Engine("rensa", minhash_peers.rensa, 4, 4), Engine("datatrove", minhash_peers.datatrove, 16, 64))
    return [
        Engine("Tensorberg", partial(text_groups, lake), 4, 4, lake.pid),
        Engine("Spark ML", partial(minhash_peers.spark_ml, lake.spark), 16, 64, lake.pid),
        *(library for library in libraries if lake.suite.runs_peer(library.name)),
    ]


def compare(lake: Lake) -> None:
    """The peers are scored against our groups, which the suite `dedup` checks against brute force."""
    engines = _engines(lake)
    if not lake.suite.quick:
        text_groups(lake, corpora.texts(lake, 16))
    for step in (1,) if lake.suite.quick else STEPS:
        file, exact = corpora.texts(lake, step), None
        rows = pq.read_metadata(file).num_rows
        for engine in engines:
            if lake.suite.quick or step >= engine.largest:
                run, warm = partial(engine.run, file), 2 if step >= engine.repeated else 1
                result, groups = lake.suite.measure(
                    f"{rows:,} texts", engine.name, run, warm=warm, process=engine.process
                )
                exact = groups if exact is None else exact
                result.rows = rows
                score(result, groups, exact)
