"""Measures the data loader beside PyIceberg's batch reader and Hugging Face datasets. Needs Linux.

read    memory, time to the first batch and rows a second, on a local table 10 times the memory limit
train   the share of an epoch that a trainer waits, on a table in an S3 server with added latency
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import tables
from pyiceberg.catalog.sql import SqlCatalog

HERE = Path(__file__).resolve().parent
OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
}


def open_catalog(folder, warehouse, **properties):
    settings = {"name": "local", "uri": f"sqlite:///{folder}/catalog.db", "warehouse": warehouse, **properties}
    catalog = SqlCatalog(**settings)
    catalog.create_namespace_if_not_exists("default")
    return catalog, settings


def trial(**settings):
    done = subprocess.run([sys.executable, HERE / "trial.py", json.dumps(settings)], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def show(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")


def read(arguments):
    limit, folder = arguments.limit_mb * 10**6, arguments.data.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    catalog, settings = open_catalog(folder, f"file://{folder}/warehouse")
    rows = -(-10 * limit // (4 * tables.DIM))
    name, results = tables.embeddings(catalog, rows), {}
    files = catalog.load_table(name).location().removeprefix("file://")
    for round_number in range(arguments.rounds):
        with tempfile.TemporaryDirectory(dir=folder) as cache:
            ours = {"memory_limit": limit, "shuffle": True}
            cases = {
                "PyIceberg batch reader, unshuffled": ("pyiceberg", {}),
                "Tensorberg, shuffled, no cache": ("tensorberg", ours),
                "Tensorberg, shuffled, filling the cache": ("tensorberg", ours | {"cache_dir": cache}),
                "Tensorberg, shuffled, from the cache": ("tensorberg", ours | {"cache_dir": cache, "seed": 1}),
            }
            if round_number == 0:
                cases["Tensorberg, unshuffled, no cache"] = ("tensorberg", ours | {"shuffle": False})
                cases["Hugging Face streaming, unshuffled"] = ("datasets", {"shuffle": False})
                cases["Hugging Face streaming, shuffled"] = ("datasets", {"shuffle": True})
            for label, (reader, options) in cases.items():
                seconds = arguments.peer_seconds if reader == "datasets" else 3600
                warm = cache if label.endswith("from the cache") else files
                figures = trial(
                    catalog=settings, table=name, reader=reader, options=options, seconds=seconds, warm=warm
                )
                if reader != "datasets" and figures["rows"] != rows:
                    raise SystemExit(f"{label} gave {figures['rows']} rows, not {rows}")
                results.setdefault(label, []).append(figures)
                print(label, figures, file=sys.stderr)
    report_reading(results, rows, limit)


def report_reading(results, rows, limit):
    def median(runs, figure):
        return statistics.median(run[figure] for run in runs)

    base = median(next(iter(results.values())), "rate")
    print(f"{rows:,} rows of {tables.DIM} floats, memory_limit {limit // 10**6} MB")
    show(
        ["Reader", "Rows a second", "Against PyIceberg", "First batch", "Peak memory over idle", "Bias"],
        [
            [
                label,
                f"{median(runs, 'rate'):,.0f}",
                f"{median(runs, 'rate') / base:.2f}x",
                f"{max(run['first'] for run in runs):.2f} s",
                f"{max(run['peak'] for run in runs) / 10**6:,.0f} MB",
                f"{median(runs, 'bias'):.2f}",
            ]
            for label, runs in results.items()
        ],
    )


def train(arguments):
    sys.path.append(str(HERE.parents[1] / "python/tests"))
    from support.s3 import BUCKET, S3Server

    cases = {
        "Tensorberg, shuffled": ("tensorberg", {"shuffle": True, "memory_limit": arguments.limit_mb * 10**6}),
        "PyIceberg bulk load, shuffled": ("bulk", {}),
        "PyIceberg batch reader, unshuffled": ("pyiceberg", {}),
        "Hugging Face streaming, shuffled": ("datasets", {"shuffle": True}),
    }
    with tempfile.TemporaryDirectory() as folder, closing(S3Server(folder)) as server:
        catalog, settings = open_catalog(folder, f"s3://{BUCKET}/warehouse", **server.properties)
        # For any client that a peer makes without the options that it is given.
        os.environ.update(
            AWS_ENDPOINT_URL=server.endpoint, AWS_ACCESS_KEY_ID="testing", AWS_SECRET_ACCESS_KEY="testing"
        )
        fashion = arguments.workload == "fashion"
        name = tables.fashion(catalog) if fashion else tables.embeddings(catalog, arguments.rows)
        server.set_latency(arguments.latency_ms / 1000)
        common, results = {"catalog": settings, "table": name, "train": arguments.workload}, {}
        for label, (reader, options) in cases.items():
            seconds = arguments.peer_seconds if reader == "datasets" else 3600
            results[label] = trial(reader=reader, options=options, seconds=seconds, **common)
            print(label, results[label], file=sys.stderr)
    print(f"{name}, {arguments.latency_ms} ms added to each request, memory_limit {arguments.limit_mb} MB")
    show(
        ["Reader", "Trainer waits", "First batch", "Waits after it", "Rows", "Time", "Test accuracy"],
        [
            [
                label,
                f"{run['waiting']:.1%}",
                f"{run['first']:.2f} s",
                f"{(run['waiting'] * run['seconds'] - run['first']) / (run['seconds'] - run['first']):.1%}",
                f"{run['rows']:,}",
                f"{run['seconds']:.1f} s",
                f"{run['accuracy']:.3f}",
            ]
            for label, run in results.items()
        ],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--limit-mb", type=int, default=256, help="the loader's memory_limit")
    parser.add_argument("--peer-seconds", type=float, default=10, help="when to stop Hugging Face datasets")
    commands = parser.add_subparsers(required=True)
    reading = commands.add_parser("read")
    reading.add_argument("--data", type=Path, default=HERE.parent / "data/loader", help="where the table is kept")
    reading.add_argument("--rounds", type=int, default=3, help="of PyIceberg and the shuffled loader")
    reading.set_defaults(command=read)
    training = commands.add_parser("train")
    training.add_argument("--workload", choices=("fashion", "embeddings"), default="embeddings")
    training.add_argument("--rows", type=int, default=200_000, help="of the embeddings")
    training.add_argument("--latency-ms", type=int, default=30)
    training.set_defaults(command=train)
    arguments = parser.parse_args()
    os.environ.update(OFFLINE)
    arguments.command(arguments)


if __name__ == "__main__":
    main()
