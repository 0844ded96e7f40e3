"""The benchmark's tables. Each has the columns id, label and emb, and is partitioned by LSH bucket."""

import gzip
from pathlib import Path

import numpy as np
import pyarrow as pa

import tensorberg

DIM, CLASSES, BUCKETS = 384, 100, 8
FASHION = Path("/usr/share/datasets/fashion-mnist")
ROWS_PER_COMMIT = 500_000


def embeddings(catalog, rows):
    """Seeded unit vectors around one centre for each class. Like real embeddings, they hardly compress."""
    name = f"default.embeddings_{rows}"
    if catalog.table_exists(name):
        return name
    table = _create(catalog, f"{name}_partial", DIM)
    for start in range(0, rows, ROWS_PER_COMMIT):
        ids = np.arange(start, min(rows, start + ROWS_PER_COMMIT))
        matrix, labels = embedding_rows(len(ids), seed=start + 2)
        tensorberg.append(table, {"id": ids, "label": labels, "emb": matrix})
    catalog.rename_table(table.name(), name)
    return name


def embedding_rows(rows, seed):
    centres = np.random.default_rng(0).standard_normal((CLASSES, DIM), np.float32)
    random = np.random.default_rng(seed)
    labels = random.integers(CLASSES, size=rows)
    matrix = random.standard_normal((rows, DIM), np.float32)
    matrix += 0.25 * centres[labels]
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
    return matrix, labels


def fashion(catalog):
    """The training set of Fashion-MNIST (Zalando, MIT licence). About half of its rows are stored sparse."""
    matrix, labels = fashion_rows("train")
    table = _create(catalog, "default.fashion", matrix.shape[1])
    tensorberg.append(table, {"id": np.arange(len(labels)), "label": labels, "emb": matrix})
    return "default.fashion"


def fashion_rows(part):
    if not FASHION.is_dir():
        raise SystemExit("Fashion-MNIST is missing: install Debian's package dataset-fashion-mnist")
    images = np.frombuffer(gzip.decompress((FASHION / f"{part}-images-idx3-ubyte.gz").read_bytes()), "u1", offset=16)
    labels = np.frombuffer(gzip.decompress((FASHION / f"{part}-labels-idx1-ubyte.gz").read_bytes()), "u1", offset=8)
    return images.reshape(-1, 784).astype(np.float32), labels.astype(np.int64)


def _create(catalog, name, dim):
    if catalog.table_exists(name):
        catalog.purge_table(name)
    columns = {"id": pa.int64(), "label": pa.int64(), "emb": f"tensor(dim={dim})"}
    return tensorberg.create_table(catalog, name, columns, buckets={"emb": BUCKETS})
