"""Spark sessions with Tensorberg's jar and settings."""

import os
import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyspark
from pyspark.sql import SparkSession

from tensorberg import _jars
from tensorberg._lake import CATALOG_NAME, Lake

_EXTENSION = "io.tensorberg.spark.TensorbergExtensions"
_ICEBERG_EXTENSION = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"
_CATALOG = f"spark.sql.catalog.{CATALOG_NAME}"
_SUBMIT_ARGUMENTS = "PYSPARK_SUBMIT_ARGS"
_JAR_SETTINGS = ("spark.jars", "spark.jars.packages", "spark.driver.extraClassPath")


def configure(builder: SparkSession.Builder) -> SparkSession.Builder:
    """Adds Tensorberg's jar and extension to a builder, and keeps the jars and extensions that it has.

    Call it after the builder's own settings, and before Spark first starts in this process. Iceberg's
    runtime is added too, unless the settings or the Spark installation already have one.
    """
    settings = _spark_defaults() | builder._options
    installed = [jar.name for jar in (_spark_home() / "jars").glob("*.jar")]
    present = [*installed, *(settings.get(name, "") for name in _JAR_SETTINGS), os.environ.get(_SUBMIT_ARGUMENTS, "")]
    missing = [name for name in (_jars.RUNTIME, _jars.ICEBERG) if not any(name in text for text in present)]
    _extend(builder, "spark.jars", *(_jars.find(name).as_uri() for name in missing))
    _extend(builder, "spark.sql.extensions", _EXTENSION)
    return builder


def spark_session(lake: str | os.PathLike[str] = "lake", config: Mapping[str, object] | None = None) -> SparkSession:
    """A local Spark session whose default catalog is the embedded lake, which is created if it is missing.

    Args:
        lake: The lake's folder. `tensorberg.local_catalog` opens the same one.
        config: Further Spark settings, which take precedence.
    """
    paths = Lake.at(lake)
    wanted = f"jdbc:sqlite:{paths.database}"
    running = SparkSession.getActiveSession() or SparkSession._instantiatedSession
    if running is not None and running.conf.get(f"{_CATALOG}.uri", None) != wanted:
        raise RuntimeError(f"A Spark session that is not on the lake {paths.root} is running: stop it first")
    builder = SparkSession.Builder()
    if running is None:
        # Otherwise Python workers start under whichever python3 is first on the PATH.
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        builder.config(map={name: value for name, value in _local_defaults().items() if name not in _spark_defaults()})
        builder.config(map=_lake_settings(paths, wanted))
    builder.config(map={name: str(v).lower() if isinstance(v, bool) else str(v) for name, v in (config or {}).items()})
    if running is not None:
        return builder.getOrCreate()
    _extend(builder, "spark.jars", _jars.find(_jars.SQLITE).as_uri())
    _extend(builder, "spark.sql.extensions", _ICEBERG_EXTENSION)
    _check_jvm()
    session = configure(builder).getOrCreate()
    session.sql(f"CREATE NAMESPACE IF NOT EXISTS {CATALOG_NAME}.default")
    return session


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


def _check_jvm() -> None:
    """PySpark keeps its JVM when a session stops, and a running JVM takes no more jars."""
    if (jvm := pyspark.SparkContext._jvm) is None:
        return
    if jvm.java.lang.Thread.currentThread().getContextClassLoader().getResource("org/sqlite/JDBC.class") is None:
        raise RuntimeError("Spark has already run in this process without Tensorberg's jars: restart Python")


def _extend(builder: SparkSession.Builder, name: str, *items: str) -> None:
    if not items:
        return
    given = (_spark_defaults() | builder._options).get(name) or ""
    # A list in PYSPARK_SUBMIT_ARGS replaces the builder's when the JVM starts, so it must hold ours too.
    arguments = shlex.split(os.environ.get(_SUBMIT_ARGUMENTS, ""))
    for number, argument in enumerate(arguments):
        prefixes = [f"{name}=", f"--conf={name}="]
        if name == "spark.jars":
            prefixes.append("" if arguments[number - 1] == "--jars" else "--jars=")
        if (prefix := next(filter(argument.startswith, prefixes), None)) is not None:
            given = _joined(argument.removeprefix(prefix), given)
            arguments[number] = prefix + _joined(given, *items)
            os.environ[_SUBMIT_ARGUMENTS] = shlex.join(arguments)
    builder.config(name, _joined(given, *items))


def _joined(*lists: str) -> str:
    return ",".join(dict.fromkeys(filter(None, map(str.strip, ",".join(lists).split(",")))))


def _spark_home() -> Path:
    return Path(os.environ.get("SPARK_HOME") or Path(pyspark.__file__).parent)


def _spark_defaults() -> dict[str, str]:
    """A builder's setting replaces that of spark-defaults.conf, so lists there must be carried over."""
    file = Path(os.environ.get("SPARK_CONF_DIR") or _spark_home() / "conf") / "spark-defaults.conf"
    if not file.is_file():
        return {}
    text = re.sub(r"\\\n[ \t]*", "", file.read_text(encoding="utf-8-sig", errors="replace"))
    return dict(re.findall(r"^[ \t]*(spark\.[^\s=:]+)[ \t]*[=:]?[ \t]*(.*?)[ \t]*$", text, re.MULTILINE))
