"""Seeded points, and what brute force says of them."""

import numpy as np

TENSOR = "tensor(dim=3, bucket_width=1)"
THRESHOLD = 0.9
# Spread over many more cells than the threshold spans, so that a join has buckets to skip.
POINTS = np.random.default_rng(0).uniform(-4, 4, (400, 3)).astype(np.float32)
DISTANCES = np.linalg.norm(POINTS[:, None].astype(float) - POINTS[None], axis=2)


def insert(table, ids):
    rows = ", ".join(f"({i}, '{POINTS[i].tolist()}')" for i in ids)
    return f"INSERT INTO {table} SELECT id, array_to_tensor(data) FROM VALUES {rows} AS source(id, data)"


def create(table, buckets=4, properties=""):
    columns = f"(id bigint, emb {TENSOR})"
    return f"CREATE TABLE {table} {columns} USING iceberg PARTITIONED BY (bucket({buckets}, emb)) {properties}"


def join(left, right):
    distance = "tensor_distance(a.emb, b.emb)"
    return f"SELECT a.id, b.id, {distance} FROM {left} a, {right} b WHERE {distance} < {THRESHOLD}"


def nearest(queries, data, k):
    distance = "tensor_distance(q.emb, d.emb)"
    return f"SELECT q.id, d.id, {distance} FROM {queries} q JOIN {data} d EXACT NEAREST {k} BY DISTANCE {distance}"


def assert_pairs(rows, left, right):
    _assert_rows(rows, [(a, b) for a in left for b in right if DISTANCES[a, b] < THRESHOLD])


def assert_nearest(rows, queries, data, k):
    _assert_rows(rows, [(q, d) for q in queries for d in sorted(data, key=DISTANCES[q].item)[:k]])


def _assert_rows(rows, pairs):
    assert len(pairs) > 10
    np.testing.assert_allclose(sorted(rows), [(a, b, DISTANCES[a, b]) for a, b in sorted(pairs)], rtol=1e-12)
