"""The MinHash libraries that deduplicate text. Each goes from a Parquet file to every row's group, on all the cores.

All get the words and n-grams that Tensorberg compares, as far as ASCII goes, so that their errors are MinHash's own.
"""

import gc
import multiprocessing
import os
from array import array
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from corpora import JACCARD, NGRAM, TERMS
from numpy.typing import ArrayLike, NDArray
from pyspark.ml.feature import HashingTF, MinHashLSH, NGram, RegexTokenizer
from pyspark.sql import SparkSession
from scipy import sparse
from scipy.sparse.csgraph import connected_components

#: For each row, the least id of its group.
Groups = NDArray[np.integer]

CORES = len(os.sched_getaffinity(0))
HASHES = 120
#: The band counts that balance precision and recall on kernel. datatrove does not check candidates, so it needs fewer.
RENSA_BANDS, DATATROVE_BANDS = 12, 10
#: The fewest tables that find nine in ten pairs at the threshold. Each one more adds candidates.
SPARK_ML_TABLES = 2
_FOLD = bytes(byte if byte > 127 or chr(byte).isalnum() else ord(" ") for byte in range(256)).lower()


def _least_ids(labels: NDArray[np.integer]) -> Groups:
    _, firsts, groups = np.unique(labels, return_index=True, return_inverse=True)
    return firsts[groups]


def _components(starts: ArrayLike, ends: ArrayLike, rows: int) -> Groups:
    graph = sparse.coo_array((np.ones(np.size(ends), bool), (starts, ends)), (rows, rows))
    return _least_ids(connected_components(graph, directed=False)[1])


def _ngrams(text: bytes) -> list[bytes]:
    words = text.translate(_FOLD).split()
    return list(map(b" ".join, zip(*(words[start:] for start in range(NGRAM)), strict=False))) or [b" ".join(words)]


def _rensa_sketches(file: Path, row_group: int) -> list[Any]:
    from rensa import RMinHash

    texts = pq.ParquetFile(file).read_row_group(row_group, ["text"])["text"].cast(pa.binary()).to_pylist()
    # Small batches keep the n-grams in the CPU's cache until they are hashed.
    batches = (list(map(_ngrams, texts[start : start + 50])) for start in range(0, len(texts), 50))
    return [sketch for batch in batches for sketch in RMinHash.from_token_sets(batch, HASHES, 1)]


def rensa(file: Path) -> Groups:
    """Candidates are checked against the sketches' estimate of the similarity, as in rensa's own deduplicator."""
    from rensa import RMinHashLSH

    index, sketches = RMinHashLSH(1 - JACCARD, HASHES, RENSA_BANDS), []
    starts, ends = array("i"), array("i")
    with multiprocessing.get_context("fork").Pool(CORES, gc.disable) as pool:
        for batch in pool.imap(partial(_rensa_sketches, file), range(pq.read_metadata(file).num_row_groups)):
            first = len(sketches)
            sketches += batch
            index.insert_many(batch, first)
            for row, candidates in enumerate(index.query_all(batch), first):
                if len(candidates) > 1:
                    similarity = sketches[row].jaccard
                    near = [other for other in candidates if other < row and similarity(sketches[other]) > 1 - JACCARD]
                    starts.extend([row] * len(near))
                    ends.extend(near)
    return _components(starts, ends, len(sketches))


def spark_ml(spark: SparkSession, file: Path) -> Groups:
    """MinHashLSH gives checked pairs, which SciPy joins into groups. It refuses texts that have no n-gram."""
    texts = spark.read.parquet(str(file)).repartition(CORES)
    words = RegexTokenizer(inputCol="text", outputCol="words", pattern=r"[^\p{L}\p{N}]+").transform(texts)
    grams = NGram(n=NGRAM, inputCol="words", outputCol="grams").transform(words.where(f"size(words) >= {NGRAM}"))
    sets = HashingTF(numFeatures=TERMS, binary=True, inputCol="grams", outputCol="v").transform(grams).select("id", "v")
    model = MinHashLSH(numHashTables=SPARK_ML_TABLES, inputCol="v", outputCol="hashes", seed=1).fit(sets)
    hashed = model.transform(sets).cache()
    pairs = model.approxSimilarityJoin(hashed, hashed, JACCARD).where("datasetA.id < datasetB.id")
    found = pairs.selectExpr("datasetA.id AS a", "datasetB.id AS b").toArrow()
    hashed.unpersist(blocking=True)
    return _components(found["a"].to_numpy(), found["b"].to_numpy(), pq.read_metadata(file).num_rows)


def datatrove(file: Path) -> Groups:
    """Its three stages up to the clusters, with the fastest tokenizer and hash that it can be given."""
    import xxhash
    from datatrove.data import Document
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.dedup import minhash
    from datatrove.utils.logging import logger
    from datatrove.utils.text import TextNormConfig
    from datatrove.utils.word_tokenizers import WordTokenizer

    class Words(WordTokenizer):
        word_tokenize = sent_tokenize = span_tokenize = staticmethod(str.split)

    texts = pq.read_table(file)["text"]
    share = -(-len(texts) // CORES)

    def read(_: object, rank: int, __: int) -> Any:
        return (Document(text, "") for text in texts[rank * share : (rank + 1) * share].to_pylist())

    words = TextNormConfig(norm_numbers=False, norm_unicode_diacritics=False, norm_whitespace=False)
    config = minhash.MinhashConfig(NGRAM, DATATROVE_BANDS, HASHES // DATATROVE_BANDS, norm_config=words)
    labels = np.arange(len(texts))
    with TemporaryDirectory(dir=file.parent) as folder:
        signatures, pairs, clusters = (f"{folder}/{name}" for name in ("signatures", "pairs", "clusters"))
        sign = minhash.MinhashDedupSignature(signatures, config, Words())
        # Its own wrapper passes a str, which xxhash 4 refuses.
        sign._hash_func = lambda ngram: xxhash.xxh64_intdigest(ngram.encode())
        stages = (
            ([read, sign], CORES),
            ([minhash.MinhashDedupBuckets(signatures, pairs, config=config, lines_to_buffer=1000)], DATATROVE_BANDS),
            ([minhash.MinhashDedupCluster(pairs, clusters, config, save_cluster_id=True, lines_to_buffer=1000)], 1),
        )
        logger.disable("datatrove")
        for number, (steps, tasks) in enumerate(stages):
            LocalPipelineExecutor(steps, tasks, min(tasks, CORES), f"{folder}/log{number}", start_method="fork").run()
        for part in Path(clusters).glob("*.clusters"):
            rows, cluster = np.fromfile(part, "<u4").reshape(-1, 2).T
            labels[int(part.stem) * share + rows] = len(texts) + cluster
    return _least_ids(labels)
