"""A local Spark session on the embedded lake."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from typing import Any

import pyspark
from pyspark.sql import SparkSession

from tensorberg import _jars
from tensorberg._lake.folder import CATALOG_NAME, Lake
from tensorberg.spark._configure import configure, extend, spark_defaults

_ICEBERG_EXTENSION = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"
_CATALOG = f"spark.sql.catalog.{CATALOG_NAME}"


def spark_session(lake: str | os.PathLike[str] = "lake", config: Mapping[str, object] | None = None) -> SparkSession:
    """A local Spark session whose default catalog is the embedded lake, which is created if it is missing.

    Args:
        lake: The lake's folder. `tensorberg.local_catalog` opens the same one.
        config: Further Spark settings, which take precedence.
    """
    _check_iceberg()
    paths = Lake.at(lake)
    wanted = f"jdbc:sqlite:{paths.database}"
    running = SparkSession.getActiveSession() or SparkSession._instantiatedSession
    if running is not None and running.conf.get(f"{_CATALOG}.uri", None) != wanted:
        raise RuntimeError(f"A Spark session that is not on the lake {paths.root} is running: stop it first")
    builder = SparkSession.Builder()
    if running is None:
        # Otherwise Python workers start under whichever python3 is first on the PATH.
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        given = spark_defaults()
        builder.config(map={name: value for name, value in _local_defaults().items() if name not in given})
        builder.config(map=_lake_settings(paths, wanted))
    builder.config(map={name: str(v).lower() if isinstance(v, bool) else str(v) for name, v in (config or {}).items()})
    if running is not None:
        return builder.getOrCreate()
    extend(builder, "spark.jars", _jars.find(_jars.SQLITE).as_uri())
    extend(builder, "spark.sql.extensions", _ICEBERG_EXTENSION)
    _check_jvm()
    session = _start(configure(builder))
    session.sql(f"CREATE NAMESPACE IF NOT EXISTS {CATALOG_NAME}.default")
    return session


def _start(builder: SparkSession.Builder) -> SparkSession:
    try:
        return builder.getOrCreate()
    except Exception as error:
        # Hadoop before 3.4.3 calls Subject.getSubject, which Java 23 and later refuse.
        if (java := _java_version()) < 23:
            raise
        raise RuntimeError(
            f"The Hadoop in PySpark {pyspark.__version__} cannot run on Java {java}. "
            "Set JAVA_HOME to Java 17, or for Spark 4 to Java 21"
        ) from error


def _java_version() -> int:
    """The major version of the Java that Spark starts, or 0 if there is none."""
    home = os.environ.get("JAVA_HOME")
    if (java := shutil.which("java", path=os.path.join(home, "bin") if home else None)) is None:
        return 0
    found = re.search(rb'version "(\d+)', subprocess.run([java, "-version"], capture_output=True, check=False).stderr)
    return int(found[1]) if found else 0


def _lake_settings(lake: Lake, uri: str) -> dict[str, Any]:
    return {
        _CATALOG: "org.apache.iceberg.spark.SparkCatalog",
        f"{_CATALOG}.type": "jdbc",
        f"{_CATALOG}.uri": uri,
        f"{_CATALOG}.warehouse": lake.warehouse,
        f"{_CATALOG}.jdbc.schema-version": "V1",
        f"{_CATALOG}.jdbc.busy_timeout": "30000",
        f"{_CATALOG}.default-namespace": "default",
        # So that Spark sees what PyIceberg has just committed.
        f"{_CATALOG}.cache-enabled": "false",
        "spark.sql.defaultCatalog": CATALOG_NAME,
        "spark.sql.warehouse.dir": str(lake.root / "spark-warehouse"),
    }


def _local_defaults() -> dict[str, str]:
    settings = {
        "spark.app.name": "Tensorberg",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": str(os.cpu_count() or 1),
    }
    # One process is driver and executor, and Spark's default of 1 GB would be the limit on every join.
    if hasattr(os, "sysconf"):
        quarter = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 4 // 2**20
        settings["spark.driver.memory"] = f"{max(1024, min(quarter, 16_384))}m"
    return settings


def _check_iceberg() -> None:
    if (spark := _jars.installed_spark()) not in _jars.SPARKS_WITH_ICEBERG:
        raise RuntimeError(
            f"The embedded lake needs Iceberg, which has no runtime for Spark {spark}. "
            f"Install `pyspark=={_jars.SPARKS_WITH_ICEBERG[-1]}.*`, or start Spark without the lake: "
            "tensorberg.spark.configure(SparkSession.builder).getOrCreate()"
        )


def _check_jvm() -> None:
    """PySpark keeps its JVM when a session stops, and a running JVM takes no more jars."""
    if (jvm := pyspark.SparkContext._jvm) is None:
        return
    if jvm.java.lang.Thread.currentThread().getContextClassLoader().getResource("org/sqlite/JDBC.class") is None:
        raise RuntimeError("Spark has already run in this process without Tensorberg's jars: restart Python")
