"""A self-join of embeddings, beside Lance's find_duplicate_pairs."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import answers
import corpora
import execution
import numpy as np
import pyarrow as pa
from growth import self_join
from lake import Lake
from results import Pairs, encode, recall
from workloads import Matrix


def _dataset(rows: Matrix, folder: Path) -> Any:
    """One fragment, so that Lance's row ids are the rows' numbers."""
    import lance

    vectors = pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])
    return lance.write_dataset(pa.table({"emb": vectors}), folder, max_rows_per_file=len(rows))


def _index_and_join(dataset: Any, cells: int) -> Pairs:
    from lance.vector import find_duplicate_pairs

    dataset.create_index("emb", "IVF_FLAT", metric="cosine", num_partitions=cells, replace=True)
    with find_duplicate_pairs(dataset, "emb", corpora.COSINE) as reader:
        pairs = reader.read_all()
    left, right = pairs["row_id_a"].to_numpy(), pairs["row_id_b"].to_numpy()
    return encode(np.minimum(left, right), np.maximum(left, right))


def compare(lake: Lake) -> None:
    """Each engine starts from its own stored table, and runs twice after a warm-up on a tenth of the rows."""
    _, rows = corpora.embeddings(lake)
    tenth, sample = rows[: len(rows) // 10], answers.cosine(lake, rows)
    job, table = f"kernel-emb, {len(rows):,} rows, cosine < {corpora.COSINE}", corpora.embedding_table(lake, rows)
    lake.warm_up(self_join(corpora.embedding_table(lake, tenth), corpora.COSINE, 0.95))
    for promise in (0.95, 0.8):
        query = self_join(table, corpora.COSINE, promise)
        result, found = lake.pairs(job, f"Tensorberg, recall {promise}", query, warm=1)
        result.recall = sample.verify(found, promise)
        result.note = f"{len(found):,} pairs; {execution.plan(lake._latest)}"

    if not lake.suite.runs_peer("lance"):
        return
    with TemporaryDirectory(dir=lake.folder) as folder:
        _index_and_join(_dataset(tenth, Path(folder, "tenth")), 1 + len(tenth) // 1000)
        dataset = _dataset(rows, Path(folder, "whole"))
        for cells in (2,) if lake.suite.quick else (64, 128, 256):
            engine = f"Lance IVF_FLAT with its build, {cells} cells"
            result, found = lake.suite.measure(job, engine, partial(_index_and_join, dataset, cells), warm=1)
            result.recall, result.note = recall(sample.part_of(found), sample.pairs), f"{len(found):,} pairs"
