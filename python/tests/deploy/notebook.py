"""Executes the example notebook, and checks what it shows and what it stores against brute force."""

import re
import shutil

import nbformat
import numpy as np
from scipy.sparse.csgraph import connected_components

import tensorberg
from deploy.processes import ROOT, run

NOTEBOOK = ROOT / "examples" / "embeddings.ipynb"


def execute(folder, env):
    """The outputs of all the cells."""
    copy = shutil.copy(NOTEBOOK, folder)
    run(["jupyter", "execute", "--inplace", copy], folder, env)
    return [output for cell in nbformat.read(copy, 4).cells for output in cell.get("outputs", ())]


def assert_results(outputs, catalog):
    shown = "\n".join(output.get("text") or output["data"].get("text/plain", "") for output in outputs)
    assert "drop_duplicates" in shown
    assert any("image/png" in output.get("data", ()) for output in outputs)
    assert float(re.search(r"Accuracy on \d+ held-out texts: (.*)", shown)[1]) > 0.7

    texts = tensorberg.scan(catalog.load_table("default.docstrings")).to_pandas()
    vectors = np.stack(texts["emb"]).astype(float)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    threshold = float(re.search(r"THRESHOLD = ([\d.]+)", NOTEBOOK.read_text())[1])
    _, groups = connected_components(1 - vectors @ vectors.T < threshold)
    texts = texts.assign(group=groups, length=texts["body"].str.len())
    longest = texts.sort_values(["length", "id"], ascending=[False, True]).drop_duplicates("group")
    kept = tensorberg.scan(catalog.load_table("default.distinct_docstrings")).to_arrow()["id"].to_pylist()
    assert sorted(kept) == sorted(longest["id"])
    assert 1000 < len(kept) < len(texts) - 100
