"""Runs Tensorberg's joins and their peers in turn on the same cores, and checks every result."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import cliffs
import dedup
import dense
import growth
import lance_pairs
import measures
import plans
import report
import results
import scaling
import shapes
import sizes
import spark_ml
import texts
from lake import Lake
from workloads import DATA

BENCH = Path(__file__).parent.parent
SUITES = {
    "dense": dense.headline,
    "other-peers": dense.other_peers,
    "approximate": dense.approximate,
    "containment": measures.containment,
    "measures": measures.compare,
    "own-plans": shapes.own_plans,
    "ml-dense": spark_ml.dense,
    "ml-sets": spark_ml.sets,
    "large": dense.large,
    "skew": scaling.skew,
    "cliffs": cliffs.all_cliffs,
    "memory": scaling.memory,
    "planning": scaling.planning,
    "writes": scaling.writes,
    "writes-sketched": scaling.sketched_writes,
    "texts": texts.store,
    "growth": growth.ten_times,
    "dedup": dedup.compare,
    "sizes": sizes.compare,
    "lance": lance_pairs.compare,
    "planted": growth.planted,
    "plans": plans.small,
    "plans-large": plans.large,
    "plans-huge": plans.huge,
}


def run(names: list[str], runs: int, quick: bool, folder: Path, skip_baseline: bool = False, only: str = "") -> None:
    """Runs suites in one JVM."""
    heap = "1g" if quick or names in (["memory"], ["planning"]) else "2g" if names == ["planted"] else "6g"
    for name in names:
        suite = results.Suite(name, runs, quick, skip_baseline=skip_baseline, only=only)
        try:
            SUITES[name](Lake(suite, heap))
        except BaseException:
            suite.save_unfinished()
            raise
        if only and (file := folder / f"{name}.json").exists():
            suite.fill_from(results.load(file))
        suite.save(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"default: all of {', '.join(SUITES)}")
    parser.add_argument("--runs", type=int, default=5, help="warm runs of each of our queries")
    parser.add_argument("--quick", action="store_true", help="tiny made-up data, only to show that everything runs")
    parser.add_argument("--publish", action="store_true", help="run nothing, and write the saved results into docs/")
    parser.add_argument("--skip-baseline", action="store_true", help="leave the earlier commit out of dedup and texts")
    parser.add_argument("--only", default="", metavar="REGEX", help="renew only these jobs of one plans suite")
    arguments = parser.parse_args()
    if arguments.only and [name.partition("-")[0] for name in arguments.suites] != ["plans"]:
        parser.error("--only needs one of plans, plans-large and plans-huge")
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"unknown suite: {', '.join(unknown)}")
    if arguments.quick and arguments.publish:
        parser.error("the results of --quick mean nothing, and cannot be published")
    names = arguments.suites or list(SUITES)
    folder = results.FOLDER.with_name("joins-quick") if arguments.quick else results.FOLDER

    if arguments.publish:
        if missing := [name for name in arguments.suites if not (folder / f"{name}.json").exists()]:
            parser.error(f"no saved results for: {', '.join(missing)}")
        names = [name for name in names if (folder / f"{name}.json").exists()]
    elif arguments.quick:
        shutil.rmtree(DATA / "lake-quick", ignore_errors=True)
        run(names, 0, True, folder)
    elif len(names) == 1:
        run(names, arguments.runs, False, folder, arguments.skip_baseline, arguments.only)
    else:
        # A JVM each, for its own heap size and a first run that is really cold.
        flags = [f"--runs={arguments.runs}", *(["--skip-baseline"] if arguments.skip_baseline else [])]
        for name in names:
            subprocess.run([sys.executable, __file__, name, *flags], check=True)
        return

    for name in names:
        saved = results.load(folder / f"{name}.json")
        text = report.against_sgemm(saved) if name == "dense" else report.table(saved)
        print(f"\n## {name}\n\n{text}")
        if arguments.publish:
            report.publish(name, text, BENCH.parent / "docs")
        pictures = BENCH.parent / "docs" if arguments.publish else folder
        if name == "approximate":
            report.recall_chart(saved.results, pictures / "recall-time.png")
        if name == "sizes":
            report.rows_chart(saved, pictures / "rows-time.png")


if __name__ == "__main__":
    main()
