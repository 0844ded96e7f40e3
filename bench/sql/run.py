"""Times TPC-DS on one set of Iceberg tables: Tensorberg's Session, DuckDB on the same files, and local Spark.

The engines take turns, so that a change in the machine's speed meets them all alike.
"""

import argparse
import json
import os
import platform
import shutil
import statistics
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path

import engines
import tpcds

import tensorberg

RESULTS = Path(__file__).resolve().parents[1] / "results"
BY_DATE = "tpcds_by_date"
DUCKDB, SPARK, OURS = "DuckDB on the files", "Spark", "Tensorberg"
WARM_UP = ["q3", "q7", "q12", "q20", "q21", "q33", "q36", "q69", "q86", "q97"]
QUERIES_IN_A_TURN = 8
#: The lock is given up for a moment after this long.
LOCK_SECONDS = 170
QUERY_7_TABLES = ("store_sales", "customer_demographics", "date_dim", "item", "promotion")


def make_lake(scale):
    """The tables as PyIceberg writes them by default, and query 7's once more, with the sales in date order."""
    lake = tpcds.DATA / f"lake-{scale:g}"
    if not (lake / "complete").exists():
        shutil.rmtree(lake, ignore_errors=True)
        catalog = tensorberg.local_catalog(lake)
        catalog.create_namespace(tpcds.NAMESPACE)
        catalog.create_namespace(BY_DATE)
        for name, rows in tpcds.tables(scale):
            catalog.create_table((tpcds.NAMESPACE, name), rows.schema).append(rows)
            if name in QUERY_7_TABLES:
                small_groups = {"write.parquet.row-group-limit": "131072"}
                ordered = rows.sort_by("ss_sold_date_sk") if name == "store_sales" else rows
                catalog.create_table((BY_DATE, name), rows.schema, properties=small_groups).append(ordered)
        (lake / "complete").touch()
    return lake


@contextmanager
def locked(path):
    """Holds a lock that other work on the machine respects, if there is one."""
    with ExitStack() as stack:
        if path:
            import fcntl

            fcntl.flock(stack.enter_context(open(path, "a")), fcntl.LOCK_EX)
        yield


def run_all(steps, lock):
    while steps:
        with locked(lock):
            until = time.monotonic() + LOCK_SECONDS
            while steps and time.monotonic() < until:
                steps.pop(0)()
        time.sleep(1)


def timed(engine, name, *, forget=True):
    if forget:
        engine.forget()
    start = time.perf_counter()
    rows = engine.run(name)
    return time.perf_counter() - start, rows


def compare(lake, names, with_spark, lock):
    rivals = {
        DUCKDB: engines.DuckDB(lake),
        OURS: engines.Tensorberg(lake, keep="nothing"),
        f"{OURS}, metadata cached": engines.Tensorberg(lake, keep="metadata"),
    }
    spark = {SPARK: engines.Spark(lake)} if with_spark else {}
    seconds, counts = defaultdict(dict), defaultdict(dict)

    def warm_up():
        for name in WARM_UP:
            for engine in (rivals | spark).values():
                timed(engine, name)

    def take_turns(some):
        for name in some:
            for label in (2 * list(rivals))[names.index(name) % len(rivals) :][: len(rivals)]:
                seconds[label][name], counts[name][label] = timed(rivals[label], name)
                if label == OURS:
                    seconds[f"{OURS}, second run"][name] = timed(rivals[label], name, forget=False)[0]
        for name in some if spark else ():
            seconds[SPARK][name], counts[name][SPARK] = timed(spark[SPARK], name)
        time.sleep(1)  # Spark's compiler and collector threads would slow down the next engine.
        for name in some:
            differing = f"row counts differ: {counts[name]}" if len(set(counts[name].values())) > 1 else ""
            print(name, *(f"{label}: {times[name]:.3f}" for label, times in seconds.items()), differing, sep=" | ")

    starts = range(0, len(names), QUERIES_IN_A_TURN)
    run_all([warm_up, *(partial(take_turns, names[at : at + QUERIES_IN_A_TURN]) for at in starts)], lock)
    totals = {label: sum(times.values()) for label, times in seconds.items()}
    print(f"\n| Engine | Seconds for {len(names)} queries | Relative to DuckDB | Relative to {OURS} |")
    print("|---|--:|--:|--:|")
    for label, total in totals.items():
        print(f"| {label} | {total:.1f} | {total / totals[DUCKDB]:.2f} | {total / totals[OURS]:.2f} |")
    return seconds


def ablate(lake, lock, repeats=5):
    """Query 7, as each saving is added to those before it."""
    steps = {
        "Every column of every row group": ("metadata", engines.without_column_pruning, engines.without_pushdown),
        "+ column pruning": ("metadata", engines.without_pushdown),
        "+ pushdown": ("metadata",),
        "+ reuse": ("all",),
    }
    samples = {step: {tpcds.NAMESPACE: [], BY_DATE: []} for step in steps}
    with locked(lock):
        for namespace in (tpcds.NAMESPACE, BY_DATE):
            sessions = {step: engines.Tensorberg(lake, keep, namespace) for step, (keep, *_) in steps.items()}
            for _ in range(1 + repeats):
                for step, (_, *switches) in steps.items():
                    with ExitStack() as stack:
                        for switch in switches:
                            stack.enter_context(switch())
                        samples[step][namespace].append(timed(sessions[step], "q7")[0])
    medians = {step: {ns: statistics.median(times[1:]) for ns, times in by.items()} for step, by in samples.items()}
    print("\n| Query 7, median seconds | Rows as generated | Sales in date order |\n|---|--:|--:|")
    for step, by_layout in medians.items():
        print(f"| {step} | {' | '.join(f'{median:.3f}' for median in by_layout.values())} |")
    return medians


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="TPC-DS scale factor (default: 1)")
    parser.add_argument("--queries", nargs="+", choices=tpcds.NAMES, default=tpcds.NAMES, metavar="qN")
    parser.add_argument("--no-spark", action="store_true", help="leave out the slowest peer")
    parser.add_argument("--no-query-7", action="store_true", help="leave out the breakdown of query 7")
    parser.add_argument("--lock", help="a file to hold an exclusive flock on while timing")
    options = parser.parse_args()
    lake = make_lake(options.scale)
    libraries = {name: version(name) for name in ("tensorberg", "duckdb", "pyarrow", "pyiceberg", "pyspark")}
    report = {"scale": options.scale, "machine": platform.machine(), "cores": os.cpu_count(), **libraries}
    print(report)
    report["seconds"] = compare(lake, options.queries, not options.no_spark, options.lock)
    if not options.no_query_7:
        report["query 7"] = ablate(lake, options.lock)
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"tpcds-{options.scale:g}.json").write_text(json.dumps(report, indent=1))


if __name__ == "__main__":
    main()
