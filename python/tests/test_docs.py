"""The manual's examples run as they stand."""

import re

import numpy as np
import pyarrow as pa

import tensorberg
from support.pages import example, examples, pyiceberg_recipe
from support.tables import vector_table, vectors


def test_the_python_page(spark, spark_lake):
    names = {}
    exec(example("python.md", "python").replace('"lake"', repr(str(spark_lake))), names)
    assert names["pairs"]["right_id"].tolist() == [2]
    for heading in "## Column functions", "## DataFrame helpers":
        exec(example("python.md", "python", heading), names)
    assert (names["closest"].first().id, sorted(names["neighbours"]["id"])) == (3, [2, 3])
    exec(example("python.md", "python", "wherever the job takes a table."), names)
    assert [row.id for row in names["groups"].where("NOT keep").collect()] == [0]


def test_writing_without_a_jvm(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(example("python.md", "python", "## Writing without a JVM"), names)
    assert tensorberg.scan(names["table"]).count() == 1000


def test_the_page_on_sql(monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    catalog = tensorberg.local_catalog("lake")
    catalog.create_namespace("db")
    for name, a in {"t1": ["kept", "filtered"], "t2": ["partner", "unmatched"]}.items():
        rows = pa.table({"a": a, "b": [1, 2], "c": [1, 0]})
        catalog.create_table(f"db.{name}", rows.schema).append(rows)
    names = {"catalog": catalog}
    exec(example("python-sql.md", "python"), names)
    assert re.findall("kept|filtered|partner|unmatched", capsys.readouterr().out) == ["kept", "partner"]
    for heading in "## Memory", "## Results":
        exec(example("python-sql.md", "python", heading), names)
    assert names["frame"]["a"].tolist() == ["kept"]


def test_the_pages_on_search(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(example("search.md", "python"), names)
    assert names["nearest"].to_pylist()[0] == {"query": 0, "id": 7, "lang": "de", "distance": 0, "rank": 1}
    assert [row % 2 for row in names["english"]["id"].to_pylist()] == [0] * 500
    exec(example("search.md", "python", "## Search faster with sketches"), names)
    assert names["quick"]["id"][0].as_py() == 7

    with tensorberg.Session(tensorberg.local_catalog("lake")) as session:
        names |= {"session": session, "vector": names["vectors"][7], "vectors": names["vectors"][7:8]}
        exec(example("python-sql.md", "python", "## Tensors"), names)
        exec(example("python-sql.md", "python", "## NEAREST joins"), names)
    assert names["top"]["id"].tolist()[:3] == names["nearest"]["id"].to_pylist()
    assert set(names["neighbours"]["id"].to_pylist()) == set(names["top"]["id"][:5])


def test_the_loader_page(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    columns = {"label": pa.int64(), "split": pa.string(), "emb": "tensor(dim=4)"}
    table = tensorberg.create_table(tensorberg.local_catalog("lake"), "default.examples", columns)
    tensorberg.append(table, {"label": range(100), "split": ["train"] * 70 + ["test"] * 30, "emb": np.ones((100, 4))})
    shapes = []
    names = {"train_step": lambda emb, label: shapes.append((*emb.shape, *label.shape))}
    exec(example("loader.md", "python"), names)
    assert shapes == [(64, 4, 64), (6, 4, 6)] * 3

    next(iter(names["dataset"]))
    exec(example("loader.md", "python", "## Resuming"), names)
    assert [len(batch["label"]) for batch in names["dataset"]] == [6]


def test_the_guide_to_training(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    *training, resuming, evaluating = examples("guides/train.md", "python")
    names = {}
    exec("".join(training), names)
    trained = names["model"].weight.tolist()

    exec(resuming + evaluating, names)
    assert names["model"].weight.tolist() == trained
    assert names["accuracy"] > 0.95


def test_the_pyiceberg_recipe_of_the_format_page(catalog):
    table = vector_table(catalog, 30)
    tensorberg.append(table, {"id": [30], "emb": [None]})
    decoded = pyiceberg_recipe(table)
    assert decoded.pop(30) is None
    np.testing.assert_array_equal(np.stack(list(decoded.values())), vectors(list(decoded)), strict=True)
