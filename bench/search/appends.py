"""What sketches add to the cost of `tensorberg.append`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from tables import Corpus, tensor_type
from timing import Engine, lines, race

import tensorberg


def compare(corpus: Corpus) -> list[str]:
    rows, runs = corpus.part[:100_000], 1 if corpus.quick else 3
    with TemporaryDirectory() as folder:
        catalog = tensorberg.local_catalog(Path(folder))

        def engine(name: str, sketched: bool) -> Engine:
            columns = {"id": pa.int32(), "emb": tensor_type(rows, sketched)}
            table = tensorberg.create_table(catalog, ("default", name.split()[0]), columns, buckets={"emb": 4})
            return Engine(name, lambda _: tensorberg.append(table, {"id": np.arange(len(rows)), "emb": rows}), runs)

        engines = engine("without sketches", False), engine("with sketches", True)
        race(*engines)
        for name in catalog.list_tables("default"):
            assert tensorberg.scan(catalog.load_table(name)).count() == runs * len(rows)
    return lines(f"`append` of {len(rows):,} rows, Python", *engines)
