"""Containment beside a scan and Spark's own join, filtered beside plain NEAREST, and Hamming beside Faiss."""

from functools import partial

import corpora
import dense
import faiss
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import workloads
from lake import Lake
from numpy.typing import NDArray
from results import Pairs, Result, encode, verify

Codes = NDArray[np.uint8]

ITEM_WORDS = 16
OVERLAP = 0.8
NEIGHBOURS = 5
CHECKED_QUERIES = 500
CODES = 200_000
#: The share of the bits under which two codes match.
DIFFERING = 1 / 8


def compare(lake: Lake) -> None:
    filtered(lake)
    hamming(lake)


def _store(lake: Lake, table: str, rows: pa.Table, columns: str = "*") -> None:
    lake.stage("staged_measures", rows)
    lake.spark.sql(f"CREATE TABLE {table} USING iceberg AS SELECT {columns} FROM staged_measures")


def _items(lake: Lake) -> str:
    """Runs of words from random texts. Every other one is reversed, and so is in hardly any text."""
    if not lake.has("kernel_items"):
        texts, random = pq.read_table(corpora.texts(lake))["text"], np.random.default_rng(0)
        items = []
        for number, text in enumerate(texts.take(random.choice(len(texts), min(len(texts), 10_000), replace=False))):
            words = text.as_py().split()
            start = random.integers(max(1, len(words) - ITEM_WORDS))
            items.append(" ".join(words[start : start + ITEM_WORDS][:: -1 if number % 2 else 1]))
        rows = pa.table({"id": np.arange(len(items), dtype=np.int32), "text": items})
        _store(lake, "kernel_items", rows, f"id, {corpora.SHINGLES} AS emb")
    return "kernel_items"


def containment(lake: Lake) -> None:
    items, stored = _items(lake), corpora.text_table(lake)

    def join_and_scan(job: str, documents: str) -> tuple[Result, Pairs]:
        query = f"SELECT i.id AS a, d.id AS b FROM {items} i JOIN {documents} d"
        ours = lake.pairs(job, "Tensorberg", f"{query} ON tensor_containment(i.emb, d.emb) >= {OVERLAP}")
        lake.pairs(job, "one scan", f"SELECT count(*), max(tensor_nnz(emb)) FROM {documents}")
        return ours

    job = "10,000 items in kernel, stored"
    ours, found = join_and_scan(job, stored)
    _, truth = lake.pairs(job, "Spark's explode and join", _exploded(items, stored), warm=1)
    ours.recall, ours.note = verify(found, truth, 1), f"{len(truth):,} pairs"

    lake.spark.read.parquet(str(corpora.texts(lake, 10))).createOrReplaceTempView("tenth")
    tokenised = f"(SELECT 10 * id AS id, {corpora.SHINGLES} AS emb FROM tenth)"
    ours, found = join_and_scan("in a tenth of it, from text", tokenised)
    ours.recall, ours.note = verify(found, truth[(truth & 0xFFFFFFFF) % 10 == 0], 1), f"{len(found):,} pairs"


def _exploded(items: str, documents: str) -> str:
    return (
        "SELECT /*+ BROADCAST(i) */ i.id AS a, d.id AS b"
        f" FROM (SELECT id, size(emb.indices) AS terms, explode(emb.indices) AS term FROM {items}) i"
        f" JOIN (SELECT id, explode(emb.indices) AS term FROM {documents}) d USING (term)"
        f" GROUP BY i.id, d.id, terms HAVING count(*) / terms >= {OVERLAP}"
    )


def filtered(lake: Lake) -> None:
    (work,) = dense.chosen(lake, workloads.fashion)
    tables, labels = (f"{work.name}_labelled_queries", f"{work.name}_labelled_data"), []
    for table, part, rows in zip(tables, ("t10k", "train"), (work.queries, work.data), strict=True):
        labels.append(np.arange(len(rows), dtype=np.int32) % 10 if lake.suite.quick else workloads.fashion_labels(part))
        if not lake.has(table):
            vectors = pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])
            staged = pa.table({"id": np.arange(len(rows), dtype=np.int32), "label": labels[-1], "v": vectors})
            _store(lake, table, staged, f"id, label, CAST(v AS tensor(dim={rows.shape[1]})) AS emb")
    queries, data = work.queries[:CHECKED_QUERIES].astype(np.float64), work.data.astype(np.float64)
    # A query's own length is left out, as it does not change the order.
    squares = (data * data).sum(axis=1) - 2 * queries @ data.T
    same = labels[0][:CHECKED_QUERIES, None] == labels[1]
    conditions = {
        "no condition": ("true", squares),
        "another label": ("a.label <> b.label", np.where(same, np.inf, squares)),
        "the same label": ("a.label = b.label", np.where(same, squares, np.inf)),
    }
    for mode, promise in (("EXACT", 1), ("APPROX", 0.95)):
        for name, (condition, scores) in conditions.items():
            result, found = lake.pairs(
                f"{work.name}, {mode} NEAREST {NEIGHBOURS}",
                name,
                f"SELECT a.id AS a, b.id AS b FROM {tables[0]} a JOIN {tables[1]} b {mode} NEAREST {NEIGHBOURS}"
                f" BY DISTANCE CASE WHEN {condition} THEN tensor_distance(a.emb, b.emb) END",
                warm=1,
            )
            checked = found[found >> 32 < CHECKED_QUERIES]
            got = scores[checked >> 32, checked & 0xFFFFFFFF]
            last = np.partition(scores, NEIGHBOURS - 1, axis=1)[:, NEIGHBOURS - 1]
            result.recall = float((got <= last[checked >> 32] + 1e-9).mean())
            if (
                len(np.unique(found)) != NEIGHBOURS * len(work.queries)
                or np.isinf(got).any()
                or result.recall < promise
            ):
                raise AssertionError(f"{mode} NEAREST with {name} gave {len(found)} rows and recall {result.recall}")


def _faiss(queries: Codes, data: Codes, *, k: int | None = None, threshold: int = 0) -> Pairs:
    """The `k` nearest, or without `k` the pairs under the threshold."""
    index = faiss.IndexBinaryFlat(8 * data.shape[1])
    index.add(data)
    if k is None:
        limits, _, rows = index.range_search(queries, threshold)
        return encode(np.repeat(np.arange(len(queries)), np.diff(limits.astype(np.int64))), rows)
    return encode(np.repeat(np.arange(len(queries)), k), index.search(queries, k)[1].ravel())


def hamming(lake: Lake) -> None:
    queries, data = (np.packbits(rows[:CODES] > 0, axis=1) for rows in corpora.embeddings(lake))
    for table, codes in (("kernel_bits_queries", queries), ("kernel_bits_data", data)):
        if not lake.has(table):
            _store(lake, table, pa.table({"id": np.arange(len(codes), dtype=np.int32), "code": [*map(bytes, codes)]}))
    shape, threshold = (
        f"{len(data):,} x {len(queries):,} x {8 * data.shape[1]} bits",
        int(DIFFERING * 8 * data.shape[1]),
    )
    select = "SELECT a.id AS a, b.id AS b FROM kernel_bits_queries a JOIN kernel_bits_data b"
    distance = "tensor_distance(bits_to_tensor(a.code), bits_to_tensor(b.code), 'hamming')"

    job = f"{shape}, hamming < {threshold}"
    ours, found = lake.pairs(job, "Tensorberg", f"{select} ON {distance} < {threshold}", warm=2)
    _, truth = lake.suite.measure(job, "Faiss binary flat", partial(_faiss, queries, data, threshold=threshold), warm=1)
    ours.recall, ours.note = verify(found, truth, 1), f"{len(truth):,} pairs"

    def distances(pairs: Pairs) -> NDArray[np.int64]:
        """Each query's distances in order, since ties make the ids ambiguous."""
        differing = np.unpackbits(queries[pairs >> 32] ^ data[pairs & 0xFFFFFFFF], axis=1).sum(axis=1, dtype=np.int64)
        return np.sort(encode(pairs >> 32, differing))

    job = f"{shape}, NEAREST 10"
    ours, found = lake.pairs(job, "Tensorberg", f"{select} EXACT NEAREST 10 BY DISTANCE {distance}", warm=2)
    _, truth = lake.suite.measure(job, "Faiss binary flat", partial(_faiss, queries, data, k=10), warm=1)
    if not np.array_equal(distances(np.unique(found)), distances(truth)):
        raise AssertionError("NEAREST by hamming differs from Faiss")
    ours.recall = 1
