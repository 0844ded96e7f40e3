"""The hash functions of docs/format.md, over whole matrices, bit for bit as Java computes them."""

import functools
import math
import struct
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tensorberg._format.tensor_type import TensorType

Words = NDArray[np.uint64]
Keys = NDArray[np.int64]

# Part of `hash_id`. It is not the version of the stored format: a new format keeps its keys valid by keeping this.
HASH_VERSION = 1

_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_FNV_BASIS, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_FAMILIES = {"brp": 1, "minhash": 2, "simhash": 3}
_POSITIONS_AT_ONCE = 2**16


def hash_id(tensor: TensorType) -> int:
    (width_bits,) = struct.unpack("<Q", struct.pack("<d", tensor.bucket_width))
    words = (HASH_VERSION, _FAMILIES[tensor.hash_func], tensor.dim, tensor.num_hashes, width_bits, tensor.seed)
    return int(fold(map(as_word, words)).view(np.int64)[0])


def keys_and_buckets(tensor: TensorType, rows: "csr_array[np.float32]", buckets: int) -> tuple[Keys, Keys]:
    """Hashes rows whose indices ascend and whose stored values are not zero."""
    # A hash is drawn once for each position that occurs, so a huge dimension costs nothing.
    slots: NDArray[np.integer[Any]]
    if tensor.dim <= rows.nnz:
        positions, slots = np.arange(tensor.dim), rows.indices
    else:
        positions, slots = np.unique(rows.indices, return_inverse=True)
    draws = (draw(tensor.seed, k, positions) for k in range(tensor.num_hashes))
    if tensor.hash_func == "minhash":
        keys = fold(_row_minimum(drawn[slots], rows.indptr) for drawn in draws).view(np.int64)
        return keys, keys % buckets
    compact = csr_array((rows.data.astype(np.float64), slots, rows.indptr), (rows.shape[0], len(positions)))
    # SciPy adds a row's terms one at a time in stored order, as the format demands. BLAS would not.
    sums = (compact @ _gaussian(drawn).astype(np.float64) for drawn in draws)
    return (_brp if tensor.hash_func == "brp" else _simhash)(tensor, sums, rows.shape[0], buckets)


def term_positions(text: NDArray[np.uint8], offsets: NDArray[np.integer[Any]], dim: int) -> Keys:
    """The position of each term, where term i is the UTF-8 bytes from `offsets[i]` to `offsets[i + 1]`."""
    lengths = np.diff(offsets)
    hashes, unfinished = np.full(len(lengths), _FNV_BASIS), np.arange(len(lengths))
    for place in range(lengths.max(initial=0)):
        unfinished = unfinished[lengths[unfinished] > place]
        hashes[unfinished] = (hashes[unfinished] ^ text[offsets[unfinished] + place]) * _FNV_PRIME
    return (mix(hashes) % np.uint64(dim)).astype(np.int64)


def mix(words: Words) -> Words:
    """The SplitMix64 finalizer."""
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))


def as_word(value: int) -> Words:
    return np.array([value % 2**64], dtype=np.uint64)


def fold(words: Iterable[Words]) -> Words:
    state = as_word(0)
    for word in words:
        state = mix(state + _GAMMA + word)
    return state


def _stream(seed: int, k: int) -> Words:
    return fold((as_word(seed), as_word(k)))


def draw(seed: int, k: int, positions: NDArray[np.integer[Any]]) -> Words:
    return mix(_stream(seed, k) + _GAMMA * (positions.astype(np.uint64) + np.uint64(1)))


def _gaussian(drawn: Words) -> Keys:
    binomial = np.bitwise_count(drawn >> np.uint64(8)).astype(np.int64)
    gaussian: Keys = 2 * (256 * binomial + (drawn & np.uint64(255)).view(np.int64)) + 1 - 57 * 256
    return gaussian


@functools.lru_cache(maxsize=1024)
def _length(seed: int, k: int, dim: int) -> float:
    total = 0
    for start in range(0, dim, _POSITIONS_AT_ONCE):
        part = _gaussian(draw(seed, k, np.arange(start, min(dim, start + _POSITIONS_AT_ONCE))))
        total += int(part @ part)
    return math.sqrt(total)


def _row_minimum(drawn: Words, offsets: NDArray[np.integer[Any]]) -> Words:
    least = np.full(len(offsets) - 1, 2**64 - 1, dtype=np.uint64)
    filled = offsets[1:] > offsets[:-1]
    least[filled] = np.minimum.reduceat(drawn, offsets[:-1][filled])
    return least


def _brp(tensor: TensorType, sums: Iterator[NDArray[np.float64]], count: int, n: int) -> tuple[Keys, Keys]:
    bits = min(32, 64 // tensor.num_hashes)
    half = 2 ** (bits - 1)
    radix = next(r for r in range(2, n + 2) if r**tensor.num_hashes >= n)
    keys, buckets = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for k, total in enumerate(sums):
        offset = (int(mix(_stream(tensor.seed, k))[0]) >> 11) * 2.0**-53
        with np.errstate(over="ignore"):  # An infinite position is clamped like any other.
            position = total / _length(tensor.seed, k, tensor.dim) / tensor.bucket_width + offset
        cell = np.clip(np.floor(position), -half, half - 1).astype(np.int64)
        keys = cell if k == 0 else (keys << bits) + (cell + half)
        buckets = (buckets + cell * pow(radix, k, n)) % n
    return keys, buckets


def _simhash(tensor: TensorType, sums: Iterator[NDArray[np.float64]], count: int, n: int) -> tuple[Keys, Keys]:
    keys = np.zeros(count, np.int64)
    for total in sums:
        keys = (keys << 1) | (total > 0)
    if tensor.num_hashes <= 32:
        return keys, (keys * n) >> tensor.num_hashes
    # key * n may need 79 bits, so multiply the two halves apart.
    high, low = keys >> 32, keys & 0xFFFFFFFF
    return keys, (high * n + ((low * n) >> 32)) >> (tensor.num_hashes - 32)
