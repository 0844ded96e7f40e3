"""Exact answers for a sample of a large table's rows, found without Tensorberg's joins."""

from collections.abc import Callable

import corpora
import numpy as np
import peers
import pyarrow as pa
import pyarrow.compute as pc
from lake import Lake
from numpy.typing import NDArray
from results import Pairs, encode, verify
from scipy import sparse
from workloads import Dense, Matrix, kept

import tensorberg

SAMPLE = 5000


def _step(rows: int) -> int:
    return max(1, rows // SAMPLE)


class Sample:
    """Every `step`-th row of a table, and each true pair that has one of them, with the lesser id first."""

    def __init__(self, step: int, pairs: Pairs) -> None:
        self.step = step
        left, right = pairs >> 32, pairs & 0xFFFFFFFF
        self.pairs = np.unique(encode(np.minimum(left, right), np.maximum(left, right))[left != right])

    def part_of(self, found: Pairs) -> Pairs:
        return found[((found >> 32) % self.step == 0) | ((found & 0xFFFFFFFF) % self.step == 0)]

    def verify(self, found: Pairs, promised: float) -> float:
        if (np.diff(np.sort(found)) == 0).any():
            raise AssertionError("The join returned a repeated pair")
        return verify(self.part_of(found), self.pairs, promised)


def _kept(lake: Lake, name: str, find: Callable[[], Pairs], sample: int = SAMPLE) -> Pairs:
    return find() if lake.suite.quick else kept(f"{name}-sample-{sample}", find)


def cosine(lake: Lake, rows: Matrix) -> Sample:
    step = _step(len(rows))

    def find() -> Pairs:
        # Between unit vectors, the squared Euclidean distance is twice the cosine distance.
        work = Dense("sample", rows, rows[::step], (2 * corpora.COSINE) ** 0.5)
        candidates, found = peers.sgemm(work, margin=0.01), []
        for part in np.array_split(candidates, 1 + len(candidates) // 10_000):
            left, right = (part >> 32) * step, part & 0xFFFFFFFF
            a, b = rows[left].astype(np.float64), rows[right].astype(np.float64)
            distances = 1 - np.vecdot(a, b) / np.sqrt(np.vecdot(a, a) * np.vecdot(b, b))
            found.append(encode(left, right)[distances < corpora.COSINE])
        return np.concatenate(found)

    return Sample(step, _kept(lake, f"pairs-kernel_emb_{len(rows)}", find))


def _sets(lists: pa.ListArray, terms: pa.Array) -> sparse.csr_array:
    """A matrix of ones with a column for each of some terms. The other terms are left out."""
    columns = pc.index_in(lists.flatten(), terms)
    present = columns.is_valid()
    places = pc.list_parent_indices(lists).filter(present).to_numpy(), columns.filter(present).to_numpy()
    return sparse.csr_array((np.ones(len(places[0]), np.int32), places), (len(lists), len(terms)))


def jaccard(lake: Lake, table: str) -> Sample:
    step = _step(lake.spark.table(table).count())

    def find() -> Pairs:
        rows = tensorberg.local_catalog(lake.folder).load_table(f"default.{table}").scan().to_arrow()
        ids: NDArray[np.int32] = rows["id"].to_numpy()
        lists = pc.struct_field(rows["emb"], "indices").combine_chunks()
        sizes, chosen = pc.list_value_length(lists).to_numpy(), np.flatnonzero(ids % step == 0)
        terms = lists.take(chosen).flatten().unique()
        matrix = _sets(lists, terms)
        shared = (matrix[chosen] @ matrix.T).tocoo()
        left, right = chosen[shared.row], shared.col
        union = sizes[left] + sizes[right] - shared.data
        return encode(ids[left], ids[right])[(union - shared.data) / union < corpora.JACCARD]

    return Sample(step, _kept(lake, f"pairs-{table}", find))


def nearest_recall(lake: Lake, work: Dense, found: Pairs, k: int, promised: float, sample: int = SAMPLE) -> float:
    """Ties make the ids ambiguous, so a neighbour counts if it is as near as brute force's k-th."""
    if len(np.unique(found)) != len(found) or (np.bincount(found >> 32, minlength=len(work.queries)) != k).any():
        raise AssertionError(f"NEAREST did not give each query {k} different rows")
    few = Dense(work.name, work.data, work.queries[:sample], work.threshold)

    exact = _kept(lake, f"nearest-{k}-{work.name}", lambda: peers.faiss_nearest(few, k), sample)
    farthest = peers.distances(few, exact).reshape(-1, k).max(axis=1)
    pairs = np.sort(found[found >> 32 < sample])
    # The rows have length 1 only to float32's precision.
    shares = (peers.distances(few, pairs).reshape(-1, k) <= farthest[:, None] + 1e-6).mean(axis=1)
    if shares.mean() < promised - 4 * shares.std() / len(shares) ** 0.5:
        raise AssertionError(f"NEAREST found {shares.mean()} of the neighbours, and promised {promised}")
    return float(shares.mean())
