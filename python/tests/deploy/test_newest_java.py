"""JDK 25, on which the Hadoop that comes with Spark 4.1 cannot start."""

import sys
from pathlib import Path

import pytest

from deploy.downloads import program
from deploy.processes import ROOT, environment, run

pytestmark = pytest.mark.heavy


@pytest.fixture
def on_java_25(tmp_path):
    java = Path(program("java")).resolve()
    if 'version "25' not in run([java, "-version"], tmp_path)[1]:
        pytest.skip("needs micromamba, or JDK 25 on the PATH")
    return environment(JAVA_HOME=str(java.parents[1]))


def test_the_command_joins_a_table_and_prints_no_warning(on_java_25, tmp_path):
    statements = """
        CREATE TABLE t (id int, emb tensor(dim=2)) USING iceberg PARTITIONED BY (bucket(2, emb));
        INSERT INTO t VALUES (1, array(0, 0)), (2, array(3, 4)), (3, array(9, 9));
        SELECT concat('pair ', a.id, b.id) FROM t a JOIN t b ON tensor_distance(a.emb, b.emb) < 6 AND a.id < b.id
    """
    output, errors = run([ROOT / "bin/tensorberg", "sql", "-e", statements], tmp_path, on_java_25)
    assert "pair 12" in output
    assert "pair 23" not in output
    assert "WARNING" not in errors


def test_pyspark_names_the_java_that_it_needs(on_java_25, tmp_path):
    script = "import tensorberg; tensorberg.spark_session('lake')"
    _, errors = run([sys.executable, "-c", script], tmp_path, on_java_25, status=1)
    assert "cannot run on Java 25. Set JAVA_HOME to Java 17" in errors.splitlines()[-1]
