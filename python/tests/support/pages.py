"""Code from the manual, for tests to run as it stands."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[3] / "docs"


def examples(page, language):
    """Every block of code in that language."""
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def example(page, language, after=""):
    """The first block of code in that language that directly follows the text."""
    text = (DOCS / page).read_text()
    return re.search(rf"{re.escape(after)}\s+```{language}\n(.*?)```", text, re.DOTALL)[1]


def pyiceberg_recipe(table):
    """Each row's vector by id, as the format page's recipe decodes it."""
    names = {"table": table}
    exec(example("format.md", "python", "Plain PyIceberg:"), names)
    return dict(zip(table.scan().to_arrow()["id"].to_pylist(), names["vectors"], strict=True))


def spark_recipe():
    return example("format.md", "sql", "Spark without the jar:")
