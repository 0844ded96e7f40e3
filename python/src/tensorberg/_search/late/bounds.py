"""Lower bounds of the distances between a query and sketched rows. docs/recall.md derives them.

For any one pair, the bound is above the true distance with a probability of at most `miss`, over the column's seed.
A bound is infinite where the distance is NULL.
"""

import functools
import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tensorberg._format.distances import Doubles
from tensorberg._format.sketch_layout import Sketches
from tensorberg._format.sketches import rotate, sketches_of
from tensorberg._format.tensor_type import TensorType
from tensorberg._search.late.codes import CodeProducts, code_squares

Differing = NDArray[np.uint16]

#: The share of a bound's risk that its first test takes, which counts differing signs.
_SIGNS_SHARE = 0.25
#: These cover the rounding of a point to 24 bits with sums in float32, a rotation that is not quite uniform, a length
#: in float32, and a quotient in float64.
_COSINE_SLACK, _FLIP_SLACK, _LENGTH_SLACK, _ROUNDING = 1e-5, 0.002, 2.0**-23, 1e-12


class Bound(ABC):
    """For one query. `flips` gives the least chance that a sign differs, by the number of signs that do."""

    def __init__(self, query: Sketches, signs_miss: float) -> None:
        self.query, self._flips = query, least_chances(query.layout.levels, signs_miss)

    @abstractmethod
    def at_least(self, rows: Sketches, differing: Differing, limit: float) -> Doubles:
        """`differing` counts the bits in which the first planes differ. A bound above `limit` may be less tight."""

    def most_differing(self, radius: float) -> int:
        """With more differing bits in the first plane, the bound of any row is above the radius."""
        return int(np.searchsorted(self._flips, self._flip_chance(radius), "right")) - 1

    @abstractmethod
    def _flip_chance(self, radius: float) -> float:
        """The greatest chance that a bit of the first plane differs, for a row within the radius."""


def has_bounds(tensor: TensorType, metric: str) -> bool:
    metrics = ("jaccard",) if tensor.hash_func == "minhash" else ("euclidean", "cosine")
    return tensor.sketch_bits > 0 and metric in metrics


def bound_for(tensor: TensorType, query: "csr_array[np.float32]", metric: str, miss: float) -> Bound:
    sketch = sketches_of(tensor, query)
    if sketch.layout.of_sets:
        return _SetBound(sketch, miss)
    rotated = rotate(sketch.layout, tensor.seed, query)
    return _VectorBound(sketch, rotated.values[0] / (rotated.norm[0] or 1), metric, miss)


@functools.lru_cache(maxsize=16)
def least_chances(trials: int, miss: float) -> Doubles:
    """The Clopper-Pearson lower limit of a binomial's chance, for each count from 0 to `trials`."""
    counts = np.arange(1, trials + 1)
    return np.append(0, _beta_quantile(counts, trials + 1 - counts, miss))


def _beta_quantile(a: Any, b: Any, tail: float) -> Any:
    from scipy.special import betaincinv  # Importing it takes a tenth of a second.

    return betaincinv(a, b, tail)


class _SetBound(Bound):
    """Two sets at distance d have different MinHashes with probability d, and b bits of those then differ with
    probability 1 - 2^-b. So the differing signs and levels are both binomial. The sizes give a bound that is certain.
    """

    def __init__(self, query: Sketches, miss: float) -> None:
        super().__init__(query, miss * (1 if query.layout.bits == 1 else _SIGNS_SHARE))
        self._by_levels = least_chances(query.layout.levels, miss * (1 - _SIGNS_SHARE)) / (1 - 2.0**-query.layout.bits)

    def at_least(self, rows: Sketches, differing: Differing, limit: float) -> Doubles:
        levels = np.bitwise_count(np.bitwise_or.reduce(rows.words ^ self.query.words, axis=1)).sum(axis=1)
        a, b = self.query.header["size"], rows.header["size"]
        by_sizes = 1 - np.minimum(a, b) / np.maximum(np.maximum(a, b), 1) - _ROUNDING
        least = np.maximum(by_sizes, np.maximum(2 * self._flips[differing], self._by_levels[levels]))
        return np.where((a == 0) & (b == 0), np.inf, np.minimum(1, least))

    def _flip_chance(self, radius: float) -> float:
        return 1 if radius >= 1 else radius / 2


class _VectorBound(Bound):
    """From an upper bound of the cosine and the two stored lengths. The rotation is taken to be uniformly random.

    1. Two points at an angle t differ in each sign with probability t / pi.
    2. Let c be their cosine, and s the tangent of the angle between a row and its code. The estimate e = code . query
       / gain equals c + sqrt(1 - c^2) s X, where X is one coordinate of a random unit vector. If X >= -x, then with
       u = s x, c <= (e + u sqrt(1 + u^2 - e^2)) / (1 + u^2).
    3. Folding to P dimensions keeps the squared distance of two unit vectors on average, with a relative variance of
       at most 2 / P. Cantelli's inequality bounds how far it grows.
    """

    def __init__(self, query: Sketches, direction: Doubles, metric: str, miss: float) -> None:
        dim, self._folded = query.layout.levels, query.layout.folded
        folding = miss / 2 if self._folded else 0
        super().__init__(query, (miss - folding) * _SIGNS_SHARE)
        self._products, self._euclidean = CodeProducts(direction, query.layout.bits), metric == "euclidean"
        self._ratio, self._length, self._gain = (float(query.header[name][0]) for name in ("ratio", "length", "gain"))
        self._widening = 1 + math.sqrt((1 / folding - 1) * 2 / dim) if self._folded else 1
        # In the dim - 1 dimensions beside the row, (X + 1) / 2 has a beta distribution.
        tail = (miss - folding) * (1 - _SIGNS_SHARE)
        self._quantile = max(0, 1 - 2 * float(_beta_quantile(dim / 2 - 1, dim / 2 - 1, tail)))
        self._by_signs = np.cos(np.pi * np.maximum(0, self._flips - _FLIP_SLACK))

    def at_least(self, rows: Sketches, differing: Differing, limit: float) -> Doubles:
        directed = (rows.header["gain"] != 0) & (self._gain != 0)
        bounds = self._distances(rows, np.where(directed, self._by_signs[differing], 1))
        if len(near := np.flatnonzero(directed & (bounds <= limit))):
            chosen = rows if len(near) == len(rows) else rows[near]
            bounds[near] = np.maximum(bounds[near], self._distances(chosen, self._greatest_cosines(chosen)))
        return bounds

    def _greatest_cosines(self, rows: Sketches) -> Doubles:
        gains = rows.header["gain"].astype(np.float64)
        estimates = self._products(rows) / gains + _COSINE_SLACK
        errors = np.sqrt(np.maximum(0, code_squares(rows) / gains**2 - 1)) * self._quantile
        scales = 1 + errors**2
        cosines = (estimates + errors * np.sqrt(np.maximum(0, scales - estimates**2))) / scales
        return np.where(estimates >= 1, 1, cosines)

    def _distances(self, rows: Sketches, cosines: Doubles) -> Doubles:
        """The least distances of rows whose points have at most these cosines with the query's."""
        a, b, apart = self._length, rows.header["length"].astype(np.float64), 1 - cosines
        if self._folded:
            p, q = self._ratio, rows.header["ratio"].astype(np.float64)
            apart = ((p - q) ** 2 + 2 * p * q * apart) / (2 * self._widening)
        apart = np.maximum(0, apart - _COSINE_SLACK)
        if not self._euclidean:
            return np.where((a == 0) | (b == 0), np.inf, apart)
        with np.errstate(invalid="ignore"):  # A length beyond float32 gives NaN, and so no bound.
            distances: Doubles = np.fmax(0, np.sqrt((a - b) ** 2 + 2 * a * b * apart) - _length_error(a + b))
        return distances

    def _flip_chance(self, radius: float) -> float:
        if self._gain == 0 or math.isinf(self._length):
            return 1
        if self._euclidean:
            angle = _angle_of_ball(radius, self._length - _length_error(self._length))
        else:
            angle = math.acos(max(-1, 1 - radius))
        if self._folded:
            angle = _angle_of_ball(2 * math.sin(angle / 2) * math.sqrt(self._widening), self._ratio)
        return min(1, angle / math.pi + _FLIP_SLACK)


def _length_error(length: Any) -> Any:
    return length * _LENGTH_SLACK + 2 * float(np.finfo(np.float32).smallest_subnormal)


def _angle_of_ball(radius: float, length: float) -> float:
    """The greatest angle between a point of some length and any other within a radius of it."""
    return math.asin(radius / length) if radius < length else math.pi
