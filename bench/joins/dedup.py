"""Deduplication of kernel, beside an earlier commit's tiled plan and beside the MinHash libraries.

Run as a script, this file is the earlier commit's process: it saves its result and its groups in the given folder.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import answers
import corpora
import minhash_peers
import numpy as np
from baseline import BASELINE, run_baseline
from lake import Lake
from minhash_peers import Groups
from pyspark.sql import DataFrame
from results import Result, Suite

from tensorberg.spark import dedup

STORED = "dedup of kernel, from the stored table"
FROM_TEXT = "dedup of kernel, from text to groups"


def _as_array(rows: DataFrame) -> Groups:
    found = rows.select("id", "group_id").toArrow()
    groups = np.full(len(found), -1)
    groups[found["id"].to_numpy()] = found["group_id"].to_numpy()
    return groups


def _groups(rows: DataFrame) -> Groups:
    return _as_array(dedup(rows, corpora.JACCARD, metric="jaccard"))


def _dropped(groups: Groups) -> np.ndarray:
    return groups != np.arange(len(groups))


def text_groups(lake: Lake, file: Path) -> Groups:
    return _as_array(dedup(lake.spark.read.parquet(str(file)), corpora.JACCARD, text="text", unit="word"))


def _measure(lake: Lake, job: str, engine: str, run: Callable[[], Groups]) -> tuple[Result, Groups]:
    before = lake.shuffled()
    result, groups = lake.suite.measure(job, engine, run, warm=1, process=lake.pid)
    result.shuffle_bytes = (lake.shuffled() - before) // (1 + len(result.seconds))
    result.note = f"{_dropped(groups).sum():,} duplicates"
    return result, groups


def _verify(groups: Groups, sample: answers.Sample) -> float:
    """Each of the sample's pairs must lie in one group, and a sampled row without a pair must be alone."""
    left, right = sample.pairs >> 32, sample.pairs & 0xFFFFFFFF
    alone = np.setdiff1d(np.arange(0, len(groups), sample.step), [left, right])
    if (groups[left] != groups[right]).any() or (np.bincount(groups)[groups[alone]] != 1).any():
        raise AssertionError("The groups differ from those of the exact pairs")
    return 1


def _same(groups: Groups, exact: Groups) -> float:
    if not np.array_equal(groups, exact):
        raise AssertionError("Two exact runs gave different groups")
    return 1


def _stored(lake: Lake, engine: str) -> tuple[Result, Groups]:
    if not lake.suite.quick:
        _groups(lake.spark.table(corpora.text_table(lake, 10)))
    return _measure(lake, STORED, engine, partial(_groups, lake.spark.table(corpora.text_table(lake))))


def _baseline(lake: Lake) -> tuple[Result, Groups]:
    with run_baseline(lake, __file__) as folder:
        return lake.suite.results[-1], np.load(folder / "groups.npy")


def score(result: Result, groups: Groups, exact: Groups) -> None:
    """Precision and recall count the rows that are dropped, when each group keeps its least id."""
    dropped, duplicates = _dropped(groups), _dropped(exact)
    result.recall = float(dropped[duplicates].mean())
    result.note = f"{dropped.sum():,} duplicates, precision {duplicates[dropped].mean():.3f}"


def _peer(lake: Lake, name: str, run: Callable[[], Groups], exact: Groups) -> None:
    if lake.suite.runs_peer(name):
        score(*lake.suite.measure(FROM_TEXT, name, run, warm=1), exact)


def compare(lake: Lake) -> None:
    """Each line runs twice. Ours run after a warm-up on a tenth of the rows."""
    with lake.settings({"join.plan": "routed"}):
        result, exact = _stored(lake, "Tensorberg, routed")
        result.recall = _verify(exact, answers.jaccard(lake, corpora.text_table(lake)))
        if not (lake.suite.quick or lake.suite.skip_baseline):
            result, groups = _baseline(lake)
            result.recall = _same(groups, exact)

        file = corpora.texts(lake)
        if not lake.suite.quick:
            text_groups(lake, corpora.texts(lake, 10))
        result, groups = _measure(lake, FROM_TEXT, "Tensorberg, routed", partial(text_groups, lake, file))
    # Equal texts are one group even if they have no words, which their stored sets cannot show.
    worded = lake.spark.table(corpora.text_table(lake)).where("emb.norm > 0").select("id").toArrow()["id"].to_numpy()
    result.recall = _same(groups[worded], exact[worded])
    for peer in (minhash_peers.rensa, minhash_peers.datatrove):
        _peer(lake, peer.__name__, partial(peer, file), groups)


def _run_baseline(folder: Path, heap: str) -> None:
    suite = Suite("baseline", 0, quick=False)
    _, groups = _stored(Lake(suite, heap), f"Commit {BASELINE}, tiled")
    np.save(folder / "groups.npy", groups)
    suite.save(folder)


if __name__ == "__main__":
    _run_baseline(Path(sys.argv[1]), sys.argv[2])
