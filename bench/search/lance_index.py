"""Lance's IVF_RQ, an index that is trained on the data."""

from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from tables import Corpus, as_lists
from timing import Engine, lines, race
from truth import PROMISE, K, Truth

#: Cells to probe, and candidates to verify for each neighbour.
_SETTINGS = [(probes, refine) for probes in (8, 16, 32, 64, 128, 256) for refine in (2, 5, 10, 20)]


def compare(corpus: Corpus, truth: Truth) -> list[str]:
    """Lance's default index, held in its cache, at the fastest of some settings that reach the promised recall."""
    import lance

    rows = pa.table({"id": np.arange(len(corpus.rows), dtype=np.int32), "emb": as_lists(corpus.rows)})
    with TemporaryDirectory(dir=corpus.folder) as folder:
        dataset = lance.write_dataset(rows, folder)
        build = Engine("Lance IVF_RQ", lambda _: dataset.create_index("emb", "IVF_RQ", metric="cosine"), 1)
        race(build)

        def measured(probes: int, refine: int) -> Engine:
            def search(run: int) -> np.ndarray:
                nearest = {"column": "emb", "q": truth.queries[run], "k": K, "nprobes": probes, "refine_factor": refine}
                return dataset.to_table(columns=["id", "_distance"], nearest=nearest)["id"].to_numpy()

            engine = Engine(f"Lance IVF_RQ, {probes} probes, refine factor {refine}", search, len(truth.queries))
            race(engine)
            engine.recall = truth.recall(engine.results)
            return engine

        last, enough = measured(*_SETTINGS[-1]), []
        for setting in _SETTINGS:
            # A setting is not faster than one that does less of both.
            dominated = any(setting[1] >= refine for (_, refine), _ in enough)
            if not dominated and (engine := measured(*setting)).recall >= PROMISE:
                enough.append((setting, engine))
    best = min((engine for _, engine in enough), key=lambda engine: np.median(engine.seconds), default=last)
    return [*lines("building an index", build), *lines("1 query, by that index, local files", best)]
