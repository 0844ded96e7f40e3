"""One measurement, in a fresh process. It takes its settings as JSON and prints its figures as JSON.

The clock starts after the imports and after the table is loaded, and includes planning.
"""

import json
import os
import re
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import tables
import torch
from pyiceberg.catalog.sql import SqlCatalog
from readers import READERS
from torch import nn


def memory(field):
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def warm(folder):
    """Puts the files that a reader will use in the page cache, with no earlier writes still on their way to disk."""
    os.sync()
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        with path.open("rb") as file:
            while file.read(2**16):
                pass


def drain(batches, seconds, table):
    """Takes batches as fast as they come, for at most that long."""
    idle, start, rows, first, sample = memory("VmRSS"), time.perf_counter(), 0, None, []
    for number, (_, _, ids) in enumerate(batches):
        now = time.perf_counter() - start
        first, rows = first or now, rows + ids.shape[0]
        if number % 16 == 0:
            sample.append(ids.tolist())
        if now > seconds:
            break
    elapsed, peak = time.perf_counter() - start, memory("VmHWM") - idle
    return {"rows": rows, "rate": rows / elapsed, "first": first, "peak": peak, "bias": bias(sample, table)}


def bias(batches, table):
    """Pearson's statistic of each batch's LSH buckets over its degrees of freedom. Independent draws give 1."""
    stored = table.scan(selected_fields=("id", "emb.bucket")).to_arrow().sort_by("id")
    buckets = stored["emb"].combine_chunks().field("bucket").to_numpy()
    counts = np.array([np.bincount(buckets[ids], minlength=tables.BUCKETS) for ids in batches])
    expected = counts.sum(axis=1, keepdims=True) * np.bincount(buckets) / len(buckets)
    return float(((counts - expected) ** 2 / expected).sum(axis=1).mean() / (tables.BUCKETS - 1))


def model_for(workload):
    """A model, the factor that scales its input, and held-out rows."""
    if workload == "fashion":
        layers = [nn.Unflatten(1, (1, 28, 28))]
        for inputs, outputs in ((1, 16), (16, 32)):
            layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]
        layers += [nn.Flatten(), nn.Linear(32 * 7 * 7, 128), nn.ReLU(), nn.Linear(128, 10)]
        return nn.Sequential(*layers), 1 / 255, tables.fashion_rows("t10k")
    layers = [nn.Linear(tables.DIM, 1024), nn.ReLU(), nn.Linear(1024, 512), nn.ReLU(), nn.Linear(512, tables.CLASSES)]
    return nn.Sequential(*layers), tables.DIM**0.5, tables.embedding_rows(10_000, seed=1)


def train(batches, most_seconds, workload):
    """One epoch, or as much of it as fits the time. The trainer has one core, and leaves the rest to the reader."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model, scale, (test_matrix, test_labels) = model_for(workload)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    start = asked = time.perf_counter()
    waited, first, rows = 0.0, None, 0
    for matrix, labels, _ in batches:
        waited += time.perf_counter() - asked
        first, rows = first or waited, rows + len(labels)
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(matrix * scale), labels).backward()
        optimizer.step()
        asked = time.perf_counter()
        if asked - start > most_seconds:
            break
    waited, seconds = waited + time.perf_counter() - asked, time.perf_counter() - start
    with torch.no_grad():
        guesses = torch.cat([model(part * scale).argmax(1) for part in torch.from_numpy(test_matrix).split(500)])
    accuracy = float((guesses.numpy() == test_labels).mean())
    return {"rows": rows, "seconds": seconds, "waiting": waited / seconds, "first": first, "accuracy": accuracy}


def main(settings):
    warnings.filterwarnings("ignore", "The given NumPy array is not writable")
    torch.set_flush_denormal(True)
    if settings["reader"] == "datasets":
        import datasets

        datasets.disable_progress_bars()
    table = SqlCatalog(**settings["catalog"]).load_table(settings["table"])
    batches = READERS[settings["reader"]](table, **settings["options"])
    if "train" in settings:
        figures = train(batches, settings["seconds"], settings["train"])
    else:
        warm(settings["warm"])
        figures = drain(batches, settings["seconds"], table)
    print(json.dumps(figures), flush=True)
    os._exit(0)  # A peer that was cut short would otherwise read on to the end of the table.


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
