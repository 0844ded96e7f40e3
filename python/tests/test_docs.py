"""The manual's examples run as they stand."""

import numpy as np
import pyarrow as pa

import tensorberg
from support.pages import example, pyiceberg_recipe
from support.tables import vector_table, vectors


def test_the_python_page(spark, spark_lake):
    names = {}
    exec(example("python.md", "python").replace('"lake"', repr(str(spark_lake))), names)
    assert names["pairs"]["right_id"].tolist() == [2]


def test_the_loader_page(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    columns = {"label": pa.int64(), "split": pa.string(), "emb": "tensor(dim=4)"}
    table = tensorberg.create_table(tensorberg.local_catalog("lake"), "default.examples", columns)
    tensorberg.append(table, {"label": range(100), "split": ["train"] * 70 + ["test"] * 30, "emb": np.ones((100, 4))})
    shapes = []
    exec(example("loader.md", "python"), {"train_step": lambda emb, label: shapes.append((*emb.shape, *label.shape))})
    assert shapes == [(64, 4, 64), (6, 4, 6)] * 3


def test_the_pyiceberg_recipe_of_the_format_page(catalog):
    table = vector_table(catalog, 30)
    tensorberg.append(table, {"id": [30], "emb": [None]})
    decoded = pyiceberg_recipe(table)
    assert decoded.pop(30) is None
    np.testing.assert_array_equal(np.stack(list(decoded.values())), vectors(list(decoded)), strict=True)
