"""Any SELECT, with the names that people type."""

import gc
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from pyiceberg.catalog.memory import InMemoryCatalog
from pyiceberg.exceptions import NoSuchTableError

import tensorberg
from sql.lakes import Pair, rows_of


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    catalog = tensorberg.local_catalog(tmp_path_factory.mktemp("statements"))
    for namespace in ("db", "other", "Deep", "Deep.er"):
        catalog.create_namespace(namespace)
    for name in ("other.t1", "Deep.er.Nested"):
        catalog.create_table(name, pa.schema([("a", pa.int64())])).append(pa.table({"a": [2, 70]}))
    with Pair(catalog, "db") as pair:
        pair.add("t1", {"a": [1, 2, 3, 4], "b": [10, 20, 20, None], "c": [5, -1, 7, 9]}, group_rows=1)
        pair.add("t2", {"a": ["x", "y"], "b": [10, 20]}, {"a": ["z"], "b": [30]})
        pair.add("Mixed", {"Id": [1], "two words": ["w"], 'quo"te': [2], "a.b": [3], "select": [4]})
        pair.add("empty", pa.schema([("a", pa.int32())]).empty_table())
        pair.add("drop'; --\"é", {"a": [1]})
        yield pair


@pytest.mark.parametrize(
    "query",
    [
        "SELECT t1.a, t2.a FROM t1, t2 WHERE t1.b = t2.b AND t1.c > 0",
        "SELECT * FROM t1 FULL JOIN t2 USING (b)",
        "SELECT a FROM t1 WHERE b IN (SELECT b FROM t2 WHERE a <> 'x') AND EXISTS (FROM t2 WHERE t2.b > t1.c)",
        "SELECT (SELECT max(b) FROM t2), (SELECT min(b) FROM t2 AS u), a FROM t1",
        "WITH t2 AS (FROM t1 WHERE a > 1), t1 AS (FROM t2 WHERE a < 4) FROM t1",
        "WITH c AS (FROM t1) SELECT x.a, y.a FROM c x, c y WHERE x.a = 1 AND y.a = 4",
        "WITH c AS NOT MATERIALIZED (FROM t1) FROM c WHERE a = 1 UNION ALL FROM c",
        "WITH t1 AS (SELECT a + 1 AS a FROM t1 WHERE a > 2) FROM t1 WHERE a = 5",
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n + 1 FROM r, t1 WHERE a = n AND c < 7) FROM r",
        "SELECT a, sum(c) OVER (PARTITION BY b ORDER BY a) FROM t1 QUALIFY row_number() OVER (ORDER BY a) > 1",
        "SELECT x.a, y.a FROM t1 x JOIN t1 y ON x.b = y.b WHERE x.a = 2 AND y.c > 6",
        "FROM (SELECT a AS c, c AS a FROM t1) WHERE a > 6 AND c < 4",
        "FROM t1 AS u(c, b, a) WHERE a > 6.5",
        "FROM u: t1 SELECT u.a",
        "FROM t1, LATERAL (SELECT count(*) AS n FROM t2 WHERE t2.b <= t1.b)",
        "FROM t1 ASOF JOIN t2 ON t1.c * 3 >= t2.b",
        "SELECT t1 FROM t1 WHERE a = 1",
        "SELECT COLUMNS('[ab]') FROM t1 EXCEPT ALL SELECT 1, 10",
        "SELECT count(*), sum(a) FROM empty",
        "SELECT count(*) FROM t1, t2",
        "SELECT nullif((SELECT max(a) FROM t1 WHERE c < 6), 0) AS n",
        "SELECT b, count(*) FROM t1 GROUP BY ROLLUP (b)",
        "PIVOT t1 ON b IN (10, 20) USING sum(c) GROUP BY a",
        "PIVOT t1 ON b USING sum(c) GROUP BY a",
        "PIVOT (FROM t1 JOIN t2 USING (b) SELECT t2.a, c WHERE c > 0) ON a USING sum(c)",
        "UNPIVOT t1 ON b, c",
        "TABLE t2",
        "SELECT column_name, column_type FROM (DESCRIBE t1)",
        "SELECT column_name, min FROM (SUMMARIZE t1)",
        "SELECT 't1' AS t2, 'é😀' AS \"from t1\" /* FROM t9 */ FROM/**/t1 -- , t9",
        "\ufeffselect A\r\nfrom\tT1\r\nwhere C > 6;\r\n",
        'SELECT id, "TWO WORDS", "quo""te", "a.b" FROM mixed WHERE "a.b" = 3 AND "select" < 4.5',
        'FROM "drop\'; --""é"',
        "FROM query_table('T1') JOIN query_table(['t2']) USING (b)",
        "FROM histogram(t1, a), t2",
        "FROM query('SELECT a FROM t1 WHERE c > 6')",
        "SELECT 1 + 1",
        "SELECT count(*) > 0 FROM information_schema.schemata, range(3)",
    ],
)
def test_as_duckdb_on_native_tables(db, query):
    db.check(query)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("select t1.a, t2.a from db.t1, db.t2 where t1.b = t2.b and t1.c > 0 order by 1", [(1, "x"), (3, "y")]),
        ('SELECT max(A) FROM "DB" . /* gap */ T1', [(4,)]),
        ("SELECT max(a) FROM local.other.t1", [(70,)]),
        ("SELECT max(a) FROM query_table('other.t1')", [(70,)]),
        ("SELECT max(a) FROM deep.ER.nested", [(70,)]),
        ("SELECT db.t1.a FROM t1 WHERE db.t1.c > 8", [(4,)]),
        ("SELECT db.t1.c FROM db.t1, other.t1 WHERE db.t1.a = other.t1.a", [(-1,)]),
        ("SELECT c FROM db.t1 WHERE EXISTS (FROM other.t1 WHERE other.t1.a = db.t1.a)", [(-1,)]),
        ("SELECT column_name FROM (DESCRIBE SELECT (SELECT 1 AS n), db.t1.c FROM t1) OFFSET 1", [("c",)]),
        ("SELECT column_name FROM (DESCRIBE other.t1)", [("a",)]),
    ],
)
def test_names_with_a_namespace(db, query, expected):
    assert db.rows(query) == expected


@pytest.mark.parametrize("depth", [200, 500])
def test_generated_sql_may_be_deep_and_wide(db, depth):
    """At 500, a sum's tree is too deep for Python to recurse into."""
    assert len(db.check(f"SELECT {' + '.join(['a'] * depth)} AS n FROM t1 WHERE c > 6")) == 2
    assert len(db.check(f"FROM t1 WHERE {' OR '.join(f'(a = {n} AND c > {n})' for n in range(depth))}")) == 3
    assert len(db.check(f"FROM t1 WHERE b IN ({', '.join(map(str, range(0, 20 * depth, 4)))})")) == 2


def test_the_wide_spaces_of_pasted_text_separate_words_but_stay_in_strings(db):
    query = "SELECT\xa0a,\u3000'\xa0',\xa0$$\xa0$$\u2003FROM\xa0t1\u200b/*\xa0*/\xa0WHERE c > ? -- it's\xa0"
    assert db.rows(query, [8]) == [(4, "\xa0", "\xa0")]


def test_the_default_namespace_needs_no_quotes(own_catalog):
    own_catalog.create_table("default.t", pa.schema([("n", pa.int64())])).append(pa.table({"n": [1]}))
    query = "SELECT 'é default.t', Default.t.n, u.n FROM DEFAULT.t, local.default.t u -- default."
    assert rows_of(tensorberg.Session(own_catalog).sql(query).to_arrow()) == [("é default.t", 1, 1)]


def test_names_that_differ_only_in_case(own_catalog):
    for value, name in enumerate(("ab", "AB")):
        own_catalog.create_table(f"default.{name}", pa.schema([("n", pa.int64())])).append(pa.table({"n": [value]}))
    session = tensorberg.Session(own_catalog)
    assert rows_of(session.sql("FROM ab x, AB y").to_arrow()) == [(0, 1)]
    with pytest.raises(ValueError, match=r"Ambiguous table Ab: spell it as one of default\.AB, default\.ab"):
        session.sql("FROM Ab")


@pytest.mark.parametrize(
    ("query", "params"),
    [
        ("SELECT a, ? FROM t1 WHERE c > ? AND b = ?", ["'; DROP TABLE t1; -- ?", 5.5, 20]),
        ("SELECT a FROM t1 WHERE c > $2 AND a <> $1 LIMIT $2", (3, 6)),
        ("SELECT a FROM t2 WHERE a LIKE $Prefix AND b IN $known", {"prefix": "y%", "known": [10, 20]}),
        ("FROM query_table(?) WHERE a > ?", ["t1", 2]),
        ("SELECT '?' FROM t1 WHERE b IS NOT DISTINCT FROM ?", [None]),
    ],
)
def test_parameters(db, query, params):
    assert len(db.check(query, params))


def test_a_result_keeps_the_values_that_its_parameters_had(db):
    wanted = [1]
    result = db.session.sql("SELECT a FROM t1 WHERE a IN $1", {1: wanted})
    wanted[0] = 2
    assert rows_of(result.to_arrow()) == [(1,)]


def test_local_tables_join_in_and_come_first(db):
    session = tensorberg.Session(db.catalog, namespace="db")
    session.register("Labels", pd.DataFrame({"a": [1, 3], "label": ["one", "three"]}))
    session.register("t2", pa.table({"a": [3]}).to_reader())
    result = session.sql("SELECT label, c FROM t1 JOIN labels USING (a) JOIN t2 USING (a) JOIN t2 again USING (a)")
    session.unregister("T2")
    session.register("Ärzte", pa.table({"a": [1]}))
    assert rows_of(session.sql("FROM Ärzte x, ärzte y").to_arrow()) == [(1, 1)]
    assert rows_of(result.to_arrow()) == rows_of(result.to_arrow()) == [("three", 7)]
    assert len(session.sql("FROM t2").to_arrow()) == 3
    with pytest.raises(ValueError, match="nothing is registered"):
        session.unregister("t2")
    with pytest.raises(TypeError, match="must be a pandas DataFrame or an Arrow table"):
        session.register("numbers", [1, 2])


def test_a_file_joins_in(db, tmp_path):
    (tmp_path / "extra.csv").write_text("a,note\n2,two\n")
    assert db.rows(f"SELECT note, c FROM t1 JOIN '{tmp_path}/extra.csv' USING (a)") == [("two", -1)]


@pytest.mark.parametrize(
    ("query", "error", "message"),
    [
        ("FROM t11", NoSuchTableError, r"Unknown table t11: .* no table 't11' in namespace 'db'\. Did you mean db\.t1"),
        ("FROM t1, nowhere.t", NoSuchTableError, "has no namespace 'nowhere'"),
        ("FROM a.b.c.d", NoSuchTableError, r"has no namespace 'a\.b\.c'"),
        ("FROM run", NoSuchTableError, "Unknown table run"),
        ("FROM query_table('t9')", NoSuchTableError, "Unknown table t9"),
        ("PIVOT t9 ON a", NoSuchTableError, "Unknown table t9"),
        ("SELECT idd FROM mixed", duckdb.BinderException, r'(?s)column "idd" not found.*"Id"'),
        ("SELECT t1.z FROM db.t1", duckdb.BinderException, r't1.* column named "z"'),
        ("SELECT a FROM t1, t2", duckdb.BinderException, r"Ambiguous.*t1\.a"),
        ("SELECT a::INT FROM t2", duckdb.ConversionException, "Could not convert string '[xyz]'"),
        ("SELEC a FROM t1", duckdb.ParserException, "syntax error"),
        ("FROM t1 WHERE a = ?", duckdb.InvalidInputException, "not provided"),
        ("FROM t1; FROM t2", ValueError, "2 statements"),
        (" -- nothing", ValueError, "0 statements"),
        ("EXPLAIN FROM t1", ValueError, r"call explain\(\)"),
        ("SHOW TABLES", ValueError, "list_tables"),
        (None, TypeError, "must be SQL text"),
    ],
)
def test_errors_name_their_cause(db, query, error, message):
    with pytest.raises(error, match=message) as raised:
        db.session.sql(query).to_arrow()
    assert "__tensorberg" not in str(raised.value)
    assert db.rows("SELECT count(*) FROM t1") == [(4,)]


def test_unknown_names_are_refused_before_the_query_runs(db):
    with pytest.raises(NoSuchTableError):
        db.session.sql("FROM t9")
    with pytest.raises(duckdb.BinderException):
        db.session.sql("SELECT z FROM t1")


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t1 VALUES (1, 2, 3)",
        "UPDATE t1 SET a = 0",
        "DELETE FROM db.t1",
        "MERGE INTO t1 USING t2 ON true WHEN MATCHED THEN DELETE",
        "WITH gone AS (DELETE FROM t1 RETURNING a) FROM gone",
        "CREATE TABLE t3 AS FROM t1",
        "CREATE TABLE t3 AS PIVOT t1 ON b",
        "DROP TABLE t1",
        "ALTER TABLE t1 ADD COLUMN d INT",
        "COPY t1 TO '{folder}/out.csv'",
        "ATTACH '{folder}/other.db'",
        "SET threads = 1",
    ],
)
def test_writes_are_refused(db, statement, tmp_path):
    with pytest.raises(ValueError, match=r"Cannot run [A-Z_]+: a session only reads"):
        db.session.sql(statement.format(folder=tmp_path))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"catalog": "lake"}, TypeError, "must be a PyIceberg catalog"),
        ({"namespace": ""}, ValueError, "Invalid namespace"),
        ({"cache_size": "lots"}, ValueError, "Invalid cache_size"),
        ({"config": {"threds": 1}}, duckdb.Error, "threds"),
    ],
)
def test_bad_options(db, options, error, message):
    with pytest.raises(error, match=message):
        tensorberg.Session(**{"catalog": db.catalog} | options)


def test_threads_share_a_session(db):
    def total(least):
        return db.rows("SELECT sum(a) FROM t1 JOIN (FROM t2 SELECT b) USING (b) WHERE a >= ?", [least])[0][0]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(total, [1, 2, 3] * 12)) == [6, 5, 3] * 12


def test_a_result_outlives_its_session_unless_that_is_closed(db):
    result = tensorberg.Session(db.catalog).sql("FROM db.t1")
    gc.collect()
    assert len(result.to_arrow()) == 4
    with tensorberg.Session(db.catalog) as session:
        result = session.sql("FROM db.t1")
    with pytest.raises(ValueError, match="session is closed"):
        result.to_arrow()


def test_another_kind_of_catalog(tmp_path):
    catalog = InMemoryCatalog("memory", warehouse=str(tmp_path))
    catalog.create_namespace("default")
    catalog.create_table("default.t", pa.schema([("a", pa.int64())])).append(pa.table({"a": [1, 2]}))
    assert rows_of(tensorberg.Session(catalog).sql("SELECT sum(a) FROM memory.default.T").to_arrow()) == [(3,)]
