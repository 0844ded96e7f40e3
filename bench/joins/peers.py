"""The peers outside Spark, which start from arrays in memory, and the brute force that checks everyone."""

import math
import os
from concurrent.futures import ThreadPoolExecutor

import duckdb
import faiss
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from results import Pairs, encode
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits
from workloads import Dense, Matrix

#: The queries and the rows of one product, which is then still in the last cache when it is compared.
BATCH, BLOCK = 1000, 4096
#: A threshold that is wider by this share loses no pair to float32.
MARGIN = 0.01


def kernels() -> str:
    """The BLAS that NumPy and Faiss each run on, and the CPU type whose kernels it chose."""
    found = [library for library in threadpool_info() if library["user_api"] == "blas"]
    return ", ".join(
        f"{'Faiss' if 'faiss' in library['filepath'] else 'NumPy'} on {library['internal_api']}"
        f" {library['version']} for {library.get('architecture')}"
        for library in found
        if "faiss" in library["filepath"] or "numpy" in library["filepath"]
    )


def sgemm(work: Dense, margin: float = 0) -> Pairs:
    """One product and one comparison for each pair: an extra column folds the rows' norms into the product.

    Each core takes batches of its own, since NumPy would otherwise compare on one core only.
    """
    data = np.hstack([work.data, -0.5 * np.einsum("ij,ij->i", work.data, work.data)[:, None]])
    queries = np.hstack([work.queries, np.ones((len(work.queries), 1), np.float32)])
    cuts = (np.einsum("ij,ij->i", work.queries, work.queries) - (work.threshold * (1 + margin)) ** 2) / 2

    cores = len(os.sched_getaffinity(0))
    size = math.ceil(len(queries) / (cores * math.ceil(len(queries) / (cores * BATCH))))

    def batch(start: int) -> Pairs:
        rows, cut, found = queries[start : start + size], cuts[start : start + size, None], []
        for first in range(0, len(data), BLOCK):
            products = rows @ data[first : first + BLOCK].T
            left, right = np.divmod(np.flatnonzero(products > cut), products.shape[1])
            found.append(encode(start + left, first + right))
        return np.concatenate(found)

    with threadpool_limits(1, "blas"), ThreadPoolExecutor(cores) as pool:
        return np.concatenate(list(pool.map(batch, range(0, len(queries), size))))


def distances(work: Dense, pairs: Pairs) -> NDArray[np.float64]:
    parts = np.array_split(pairs, 1 + len(pairs) // 10_000)
    gaps = (work.queries[part >> 32].astype(np.float64) - work.data[part & 0xFFFFFFFF] for part in parts)
    return np.concatenate([np.linalg.norm(gap, axis=1) for gap in gaps])


def decided(work: Dense, candidates: Pairs) -> Pairs:
    return candidates[distances(work, candidates) < work.threshold]


def truth(work: Dense) -> Pairs:
    return decided(work, sgemm(work, MARGIN))


def faiss_index(data: Matrix, lists: int = 0, probes: int = 0) -> faiss.Index:
    index = faiss.index_factory(data.shape[1], f"IVF{lists},Flat" if lists else "Flat")
    if lists:
        index.train(data)
        faiss.extract_index_ivf(index).nprobe = probes
    index.add(data)
    return index


def faiss_range(index: faiss.Index, work: Dense) -> Pairs:
    limits, _, rows = index.range_search(work.queries, work.threshold**2)
    return encode(np.repeat(np.arange(len(work.queries)), np.diff(limits.astype(np.int64))), rows)


def faiss_nearest(work: Dense, k: int) -> Pairs:
    _, rows = faiss_index(work.data).search(work.queries, k)
    return encode(np.repeat(np.arange(len(work.queries)), k), rows.ravel())


def duckdb_tables(work: Dense, queries: int) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect()
    for name, rows in (("data", work.data), ("queries", work.queries[:queries])):
        vectors = pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])
        connection.from_arrow(pa.table({"id": np.arange(len(rows)), "v": vectors})).to_table(name)
    return connection


def duckdb_join(connection: duckdb.DuckDBPyConnection, threshold: float) -> Pairs:
    query = "SELECT q.id AS a, d.id AS b FROM queries q, data d WHERE array_distance(q.v, d.v) < ?"
    rows = connection.execute(query, [threshold]).fetchnumpy()
    return encode(np.asarray(rows["a"]), np.asarray(rows["b"]))


def scipy_jaccard(sets: sparse.csr_array, queries: NDArray[np.int64], threshold: float) -> Pairs:
    sizes = np.diff(sets.indptr)
    columns = sets.T.tocsr()
    found = []
    for batch in np.array_split(queries, 1 + len(queries) // 100):
        shared = (sets[batch] @ columns).tocoo()
        union = sizes[batch][shared.row] + sizes[shared.col] - shared.data
        near = (union - shared.data) / union < threshold
        found.append(encode(batch[shared.row[near]], shared.col[near]))
    return np.concatenate(found)
