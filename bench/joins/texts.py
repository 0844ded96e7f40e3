"""Storing kernel's texts as 5-grams, beside an earlier commit.

Run as a script, this file is the earlier commit's process: it saves its result in the given folder.
"""

import os
import sys
from functools import partial
from pathlib import Path

import corpora
from baseline import BASELINE, run_baseline
from lake import Lake
from results import Suite

JOB = "kernel, from texts in Parquet to a table of 5-grams"
TABLE = "stored_texts"


def _cpu_seconds(process: int) -> float:
    user, system = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _write(lake: Lake, texts: Path, shingles: str) -> None:
    lake.spark.read.parquet(str(texts)).createOrReplaceTempView("texts")
    lake.create(TABLE, f"dim={corpora.TERMS}, hash_func=minhash", 4, shingles, "texts")


def _time(lake: Lake, engine: str, shingles: str) -> None:
    write = partial(_write, lake, corpora.texts(lake), shingles)
    before = _cpu_seconds(lake.pid)
    result, _ = lake.suite.measure(JOB, engine, write, warm=1, process=lake.pid)
    result.note = f"{(_cpu_seconds(lake.pid) - before) / (1 + len(result.seconds)):.0f} CPU seconds"


def _words(lake: Lake, engine: str) -> int:
    """Times the write after a warm-up on a tenth of the rows, and gives a checksum of what it stored."""
    if not lake.suite.quick:
        _write(lake, corpora.texts(lake, 10), corpora.SHINGLES)
    _time(lake, f"{engine}, `word`", corpora.SHINGLES)
    ((checksum,),) = lake.spark.sql(f"SELECT bit_xor(xxhash64(id, emb)) FROM {TABLE}").collect()
    lake.spark.sql(f"DROP TABLE {TABLE} PURGE")
    return int(checksum)


def store(lake: Lake) -> None:
    checksum = _words(lake, "Tensorberg")
    _time(lake, "Tensorberg, `token`", f"text_to_tensor(text, {corpora.TERMS}, {corpora.NGRAM}, 'token')")
    lake.spark.sql(f"DROP TABLE {TABLE} PURGE")
    if not (lake.suite.quick or lake.suite.skip_baseline):
        with run_baseline(lake, __file__) as folder:
            if int((folder / "checksum").read_text()) != checksum:
                raise AssertionError(f"The stored words differ from those of commit {BASELINE}")


if __name__ == "__main__":
    output, suite = Path(sys.argv[1]), Suite("baseline", 0, quick=False)
    stored = _words(Lake(suite, sys.argv[2]), f"Commit {BASELINE}")
    (output / "checksum").write_text(str(stored))
    suite.save(output)
