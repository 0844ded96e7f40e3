"""The first example of each page runs as it stands."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa

import tensorberg


def first_example(page):
    return re.search(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs" / page).read_text(), re.DOTALL)[1]


def test_the_python_page(spark, spark_lake):
    names = {}
    exec(first_example("python.md").replace('"lake"', repr(str(spark_lake))), names)
    assert names["pairs"]["right_id"].tolist() == [2]


def test_the_loader_page(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    columns = {"label": pa.int64(), "split": pa.string(), "emb": "tensor(dim=4)"}
    table = tensorberg.create_table(tensorberg.local_catalog("lake"), "default.examples", columns)
    tensorberg.append(table, {"label": range(100), "split": ["train"] * 70 + ["test"] * 30, "emb": np.ones((100, 4))})
    shapes = []
    exec(first_example("loader.md"), {"train_step": lambda emb, label: shapes.append((*emb.shape, *label.shape))})
    assert shapes == [(64, 4, 64), (6, 4, 6)] * 3
