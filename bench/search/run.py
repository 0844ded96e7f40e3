"""Times search on all of kernel-emb, exact and by sketches, in Python and in Spark, and checks every result."""

import argparse
import os
import sys
import tempfile
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1]
# The data and the way to publish are those of the joins' suites.
sys.path.append(str(BENCH / "joins"))

PARTS = ("python", "python-s3", "exact", "many", "append", "lance", "spark", "spark-s3", "join", "nearest")
QUERIES = 40


def run(parts: list[str], quick: bool, scratch: Path) -> str:
    import appends
    import batches
    import exact
    import lance_index
    import single
    import tables
    from object_store import ObjectStore
    from timing import HEADER
    from truth import Truth

    corpus = tables.Corpus(quick, tables.lake_folder(quick, scratch), spark_on_s3="spark-s3" in parts)
    truth = Truth(corpus.new[:QUERIES], corpus.rows)
    with closing(ObjectStore(scratch)) as store:
        jobs = {
            "python": lambda: single.in_python(corpus, truth, None),
            "python-s3": lambda: single.in_python(corpus, truth, store),
            "exact": lambda: exact.one_query(corpus, truth),
            "many": lambda: exact.many_queries(corpus),
            "append": lambda: appends.compare(corpus),
            "lance": lambda: lance_index.compare(corpus, truth),
            "spark": lambda: single.in_spark(corpus, truth, None),
            "spark-s3": lambda: single.in_spark(corpus, truth, store),
            "join": lambda: batches.new_rows(corpus),
            "nearest": lambda: batches.approx_nearest(corpus, truth),
        }
        lines = [line for part in parts for line in jobs[part]()]
    plain, sketched = (tables.stored_bytes(corpus.table(name)) / 1e6 for name in (tables.PLAIN, tables.SKETCHED))
    sizes = (
        f"with {len(corpus.rows):,} rows that take {plain:,.0f} MB without sketches and {sketched:,.0f} MB with them"
    )
    return "\n".join([f"{sizes}:\n", HEADER, *lines])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, help="run only these")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="tiny made-up data, only to show that everything runs")
    mode.add_argument("--publish", action="store_true", help="also write the table into docs/search.md")
    arguments = parser.parse_args()
    if arguments.publish and arguments.parts:
        parser.error("--publish needs a run of all the parts")
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    # A quick run downloads nothing, and leaves out a peer that is not installed.
    left_out = {"spark-s3", *([] if find_spec("lance") else ["lance"])} if arguments.quick else set()
    parts = arguments.parts or [part for part in PARTS if part not in left_out]
    with tempfile.TemporaryDirectory() as scratch:
        results = run(parts, arguments.quick, Path(scratch))

    from results import Suite

    text = f"On {Suite('search', 1, False).machine}, {results}"
    print(text)
    if arguments.publish:
        import report

        report.publish("python-search", text, BENCH.parent / "docs")


if __name__ == "__main__":
    main()
