"""The keys that Python computes, against the values pinned for Java and a literal reading of the format."""

import json
import math
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from scipy.sparse import csr_array

import tensorberg
from support.tables import new_table
from tensorberg._format.hashing import keys_and_buckets
from tensorberg._format.tensor_type import TensorType

PINNED = json.loads((Path(__file__).parents[2] / "format/v1/keys.json").read_text())
WORD, GAMMA = 2**64, 0x9E3779B97F4A7C15


def pinned_matrix(case):
    rows = case["rows"]
    offsets = np.cumsum([0, *(len(row["indices"]) for row in rows)])
    values = np.array([v for row in rows for v in row["values"]], np.float32)
    indices = np.array([i for row in rows for i in row["indices"]], np.int32)
    return csr_array((values, indices, offsets), shape=(len(rows), TensorType.parse(case["type"]).dim))


@pytest.mark.parametrize("case", PINNED, ids=lambda case: case["type"])
def test_append_stores_the_pinned_keys(catalog, case):
    matrix = pinned_matrix(case)
    for count in case["rows"][0]["buckets"]:
        table = new_table(catalog, {"id": pa.int64(), "emb": case["type"]}, buckets={"emb": int(count)})
        tensorberg.append(table, {"id": np.arange(matrix.shape[0]), "emb": matrix})
        stored = table.scan().to_arrow().sort_by("id")["emb"].to_pylist()
        assert [(row["key"], row["bucket"], row["hash_id"], row["num_buckets"]) for row in stored] == [
            (row["key"], row["buckets"][count], case["hash_id"], int(count)) for row in case["rows"]
        ]


def mix(z):
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % WORD
    z = (z ^ z >> 27) * 0x94D049BB133111EB % WORD
    return z ^ z >> 31


def stream(seed, k):
    return mix((mix((GAMMA + seed) % WORD) + GAMMA + k) % WORD)


def projection(seed, k, dim):
    draws = (mix((stream(seed, k) + GAMMA * (i + 1)) % WORD) for i in range(dim))
    return [2 * (256 * (h >> 8).bit_count() + (h & 255)) + 1 - 57 * 256 for h in draws]


def ordered_sum(row, weights):
    total = 0.0
    for value, weight in zip(row.tolist(), weights, strict=True):
        total += value * weight
    return total


def test_terms_are_added_in_ascending_order():
    """The huge terms cancel exactly, so the sign of the sum depends on which small ones they swallowed."""
    dim, random = 67, np.random.default_rng(0)
    weights = projection(5, 0, dim)
    rows = random.normal(size=(400, dim)).astype(np.float32)
    for row in rows:
        i, j = random.choice(dim, 2, replace=False)
        row[i], row[j] = weights[j] * 2.0**70, -weights[i] * 2.0**70
    expected = [ordered_sum(row, weights) > 0 for row in rows]
    assert expected != [ordered_sum(row[::-1], weights[::-1]) > 0 for row in rows]
    tensor = TensorType.parse(f"tensor(dim={dim}, hash_func=simhash, num_hashes=1, seed=5)")
    assert keys_and_buckets(tensor, csr_array(rows), 2)[0].tolist() == expected


@pytest.mark.parametrize("hashes", [1, 2, 3, 16])
def test_brp_follows_the_format(hashes):
    dim, seed, width, count, bits = 19, -7, 0.37, 1000, min(32, 64 // hashes)
    random = np.random.default_rng(hashes)
    rows = (random.normal(size=(60, dim)) * 10.0 ** random.integers(-3, 12, (60, 1))).astype(np.float32)
    radix = next(r for r in range(2, count + 2) if r**hashes >= count)
    expected = []
    for row in rows:
        key = bucket = 0
        for k in range(hashes):
            weights, half = projection(seed, k, dim), 2 ** (bits - 1)
            position = ordered_sum(row, weights) / math.sqrt(sum(w * w for w in weights)) / width
            cell = max(-half, min(half - 1, math.floor(position + (mix(stream(seed, k)) >> 11) * 2.0**-53)))
            key += (cell + (half if k else 0)) * 2 ** (bits * (hashes - 1 - k))
            bucket += cell * radix**k
        expected.append((key, bucket % count))
    tensor = TensorType.parse(f"tensor(dim={dim}, num_hashes={hashes}, bucket_width={width}, seed={seed})")
    assert list(zip(*keys_and_buckets(tensor, csr_array(rows), count), strict=True)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tensor(dim=0)", "Invalid dim: 0"),
        ("tensor(dim=1073741825)", "Invalid dim"),
        ("tensor()", "dim is required"),
        ("tensor(dim=3, hash_func=bpr)", "brp, minhash, simhash"),
        ("tensor(dim=3, width=1)", "must be one of dim, hash_func"),
        ("tensor(dim=3, dim=4)", "given twice"),
        ("tensor(dim=3, bucket_width=-1)", "Invalid bucket_width"),
        ("tensor(dim=3, hash_func=minhash, bucket_width=1)", "only hash_func=brp"),
        ("vector(3)", "must look like"),
    ],
)
def test_a_bad_type_is_refused(catalog, text, message):
    with pytest.raises(ValueError, match=message):
        new_table(catalog, {"emb": text})
