"""Some of the Java's end-to-end tests, under the stock `spark-submit` of each supported Spark with each Iceberg."""

import functools
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from deploy import downloads, pysparks
from deploy.driver import with_jars
from deploy.processes import ROOT, environment, run
from tensorberg import _jars

PACKAGE = "io.tensorberg.e2e"
SOURCES = ROOT / "src/test/java"
# What depends on Iceberg's version: pruning, the fast reader, DDL, a job and a CALL, and the kept tables.
WITH_EACH_ICEBERG = [
    "PlatformTest",
    "ReleasedFormatTest",
    "SketchFormatTest",
    "SketchSearchTest#nearestRowsAreFoundByReadingFew",
]
ONCE_FOR_EACH_SPARK = [
    "DocsTest#examplesRun(java.lang.String)",
    "QueryGeneratorTest#agreesWithSpark(int)",
    "ReaderTest#rowsAreThoseThatIcebergReads(java.lang.String)",
    "MixedFormatsTest",
    "SketchJoinTest",
    "BeforeSpark41",
]
# Maven runs every test on Spark 4.1 with Iceberg 1.12.
SUITES = {
    ("3.5", "1.12"): WITH_EACH_ICEBERG + ONCE_FOR_EACH_SPARK,
    ("3.5", "1.11"): WITH_EACH_ICEBERG,
    ("4.0", "1.12"): WITH_EACH_ICEBERG + ONCE_FOR_EACH_SPARK,
    ("4.0", "1.11"): WITH_EACH_ICEBERG,
    ("4.1", "1.11"): WITH_EACH_ICEBERG,
    ("4.2", None): ["OnSpark42"],
}


def programs(spark):
    return Path(sys.executable).parent if spark == _jars.DEFAULT_SPARK else pysparks.install(spark)


def home(spark):
    return next(programs(spark).parent.glob("lib/*/site-packages/pyspark"))


def fetched(name):
    return next(downloads.jars("platforms").glob(f"*{name}*.jar"))


def jdk(tool):
    return Path(os.environ["JAVA_HOME"], "bin", tool) if os.environ.get("JAVA_HOME") else tool


@functools.cache
def compiled(spark):
    """A jar of the tests for a Spark, and of the helpers that they use."""
    folder = downloads.TARGET / f"tests-{spark}"
    shutil.rmtree(folder, ignore_errors=True)
    suites = [suite for (version, _), suite in SUITES.items() if version == spark]
    names = {test.partition("#")[0] for suite in suites for test in suite}
    libraries = [
        _jars.find(_jars.RUNTIME, spark),
        # The helpers name Iceberg's classes, even where they run without them.
        _jars.find(_jars.ICEBERG, spark if spark in _jars.SPARKS_WITH_ICEBERG else _jars.DEFAULT_SPARK),
        fetched("junit"),
        fetched("assertj"),
        *home(spark).glob("jars/*.jar"),
    ]
    paths = ["-d", "classes", "-sourcepath", SOURCES, "-classpath", os.pathsep.join(map(str, libraries))]
    files = [SOURCES / PACKAGE.replace(".", "/") / f"{name}.java" for name in names]
    run([jdk("javac"), "-proc:none", "-encoding", "UTF-8", *paths, *files], folder)
    return Path(shutil.make_archive(str(folder / "tests"), "zip", folder / "classes")).rename(folder / "tests.jar")


@pytest.mark.heavy
@pytest.mark.timeout(1800)
@pytest.mark.parametrize(("spark", "iceberg"), SUITES)
def test_the_product_works(tmp_path, spark, iceberg):
    jars = [compiled(spark), fetched("assertj"), _jars.find(_jars.RUNTIME, spark)]
    if iceberg:
        previous = iceberg == "1.11"
        jars.append(fetched(f"{_jars.ICEBERG}-{spark}") if previous else _jars.find(_jars.ICEBERG, spark))
        jars.append(_jars.find(_jars.SQLITE, spark))
    properties = {
        "tensorberg.root": ROOT,
        "tensorberg.iceberg": iceberg,
        "tensorberg.seeds": 6,
        "log4j2.configurationFile": ROOT / "bin/log4j2.properties",
    }
    options = " ".join(f"'-D{name}={value}'" for name, value in properties.items())
    submit = [programs(spark) / "spark-submit", "--driver-java-options", options, *with_jars(*jars)]
    junit = [fetched("junit"), "execute", "--fail-if-no-tests", "--disable-ansi-colors"]
    chosen = [f"--select-{'method' if '#' in test else 'class'}={PACKAGE}.{test}" for test in SUITES[spark, iceberg]]

    env = environment()
    env["PATH"] = f"{programs(spark)}{os.pathsep}{env['PATH']}"
    report, log = run([*submit, *junit, *chosen], tmp_path, env)
    assert re.search(r"\[ +0 tests skipped", report)
    assert "not supported" not in log


@pytest.mark.heavy
@pytest.mark.skipif(sys.platform != "linux", reason="The benchmarks read /proc")
def test_the_benchmark_against_stock_spark_runs(tmp_path):
    (tmp_path / "pyspark").symlink_to(home("4.2"))
    command = [sys.executable, ROOT / "bench/joins/spark42.py", "--quick"]
    table, _ = run(command, tmp_path, environment(PYTHONPATH=str(tmp_path)))
    assert table.count("Stock Spark 4.2") == 2
