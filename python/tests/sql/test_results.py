"""The ways out of a result."""

import xml.etree.ElementTree as ElementTree

import duckdb
import numpy as np
import pyarrow as pa
import pytest

import tensorberg
from support.tables import ids_of, vector_table


def test_show(pair, capsys):
    pair.add("t", {"n": [1, -200, None, 4], "text": ["日本語", "two\nlines\x1b[0m", "x" * 30, "unseen"]})
    pair.session.sql("SELECT n, text, n FROM t").show(3, max_width=18)
    pair.session.sql("SELECT n FROM t WHERE false").show()
    assert capsys.readouterr().out.splitlines() == [
        "+------+--------------------+------+",
        "|    n | text               |    n |",
        "+------+--------------------+------+",
        "|    1 | 日本語             |    1 |",
        "| -200 | two\\nlines\\x1b[0m  | -200 |",
        "| NULL | xxxxxxxxxxxxxxxxx… | NULL |",
        "+------+--------------------+------+",
        "first 3 rows; there are more",
        "+---+",
        "| n |",
        "+---+",
        "+---+",
        "0 rows",
    ]


def test_html_keeps_names_and_cells_as_text(pair):
    markup = '<script>alert("&amp;")</script>'
    pair.add("t", {"<b>name</b>": [markup, None], "nested": [[markup], []]})
    page = ElementTree.fromstring(pair.session.sql("FROM t")._repr_html_())
    assert {element.tag for element in page.iter()} == {"div", "table", "thead", "tbody", "tr", "th", "td", "i", "p"}
    assert [cell.text for cell in page.iter("th")] == ["<b>name</b>", "nested"]
    assert next(page.iter("td")).text == markup


def test_pandas(pair):
    pair.add("t", {"n": [2**60 + 1, None], "s": ["a", None]})
    frame = pair.session.sql("SELECT n, s, (SELECT count(*) FROM t) FROM t").to_pandas()
    assert list(frame.columns) == ["n", "s", "(SELECT count_star() FROM t)"]
    assert frame["n"][0] == 2**60 + 1
    assert frame.isna().sum().tolist() == [1, 1, 0]


def test_streams_of_one_session_interleave(pair):
    pair.add("t", {"n": range(10_000)}, group_rows=1000)
    result = pair.session.sql("FROM t")
    first, second = result.to_arrow_batch_reader(500), result.to_arrow_batch_reader(500)
    pairs = list(zip(first, second, strict=True))
    assert max(len(batch) for batch, _ in pairs) == 500
    assert pa.Table.from_batches(batch for _, batch in pairs)["n"].to_pylist() == list(range(10_000))
    assert pa.table(result).equals(result.to_arrow())


def test_an_error_in_a_stream_reaches_its_reader(pair):
    pair.add("t", {"n": np.arange(3_000_000)})
    reader = pair.session.sql("SELECT if(n < 2999999, n, error('the last row')) FROM t").to_arrow_batch_reader()
    with pytest.raises((duckdb.Error, OSError), match="the last row"):
        reader.read_all()


def test_ranks_of_the_loader_share_out_a_result_whatever_order_duckdb_gives(catalog):
    name = ".".join(vector_table(catalog, 200).name())
    result = tensorberg.Session(catalog).sql(f"FROM (FROM {name} WHERE id < 150 ORDER BY random())")
    shares = [ids_of(result.to_torch_dataset(16, shuffle=True, rank=rank, world_size=2)) for rank in range(2)]
    assert sorted(shares[0] + shares[1]) == list(range(150))
    assert shares[0] != sorted(shares[0])


def test_the_loader_keeps_the_order_that_a_query_asks_for(catalog):
    name = ".".join(vector_table(catalog, 20).name())
    result = tensorberg.Session(catalog).sql(f"FROM {name} WHERE tensor_distance(emb, emb) = 0 ORDER BY id DESC")
    assert ids_of(result.to_torch_dataset(8)) == list(np.arange(20)[::-1])
    with pytest.raises(ValueError, match="Invalid cache_dir"):
        result.to_torch_dataset(cache_dir="unused")
