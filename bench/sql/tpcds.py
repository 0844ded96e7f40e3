"""TPC-DS data and queries, made on demand. The tests use them too."""

import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

DATA = Path(__file__).resolve().parents[1] / "data" / "tpcds"
NAMESPACE = "tpcds"
#: Four of the 99 queries have two parts.
NAMES = [f"q{n}{part}" for n in range(1, 100) for part in ("ab" if n in (14, 23, 24, 39) else [""])]

_QUERY_JAR = "org.apache.spark:spark-sql_2.13:4.1.4:jar:tests"
_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"


def tables(scale):
    """Yields the name and the rows of each table."""
    generator = shutil.which("tpcgen-cli", path=Path(sys.executable).parent) or "tpcgen-cli"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([generator, "tpcds", "parquet", "-q", "-s", str(scale), "-o", folder], check=True)
        for path in sorted(Path(folder).glob("*.parquet")):
            if path.stem != "dbgen_version":
                table = pq.read_table(path)
                kinds = [pa.string() if kind == pa.string_view() else kind for kind in table.schema.types]
                yield path.stem, table.cast(pa.schema(zip(table.schema.names, kinds, strict=True)))


def spark_query(name):
    """The query as Spark's own test suite has it, but for one column that it misnames."""
    if not (folder := DATA / "queries").exists():
        _fetch_queries(folder)
    return re.sub(r"\bc_last_review_date\b", "c_last_review_date_sk", (folder / f"{name}.sql").read_text())


def query(name):
    """The same in DuckDB's dialect, which quotes otherwise and reserves two more words."""
    return re.sub(r"(?i)\b(returns|at)\b", r'"\1"', spark_query(name).replace("`", '"'))


def _fetch_queries(folder):
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        command = [shutil.which("mvn") or "mvn", "-B", "-q", _COPY, f"-Dartifact={_QUERY_JAR}", "-DoutputDirectory=."]
        subprocess.run(command, cwd=scratch, check=True)
        with zipfile.ZipFile(next(Path(scratch).glob("*.jar"))) as jar:
            jar.extractall(scratch, [f"tpcds/{name}.sql" for name in NAMES])
        (Path(scratch) / "tpcds").rename(folder)
