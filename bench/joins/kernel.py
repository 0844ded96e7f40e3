"""The Linux kernel's source as 1.4 million short texts, many of them near-duplicates, and as their embeddings."""

import re
import tarfile
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse
from workloads import DATA, Dense, Matrix, debian, gcide, kept, split

LINES = 20
EMBEDDED_CHARACTERS = 1000


def _runs_of_lines() -> Iterator[str]:
    with tarfile.open(debian("linux-source-6.1", "usr/src/linux-source-6.1.tar.xz"), "r|xz") as archive:
        for member in archive:
            if member.isfile() and member.name.endswith((".c", ".h", ".rst")) and (file := archive.extractfile(member)):
                lines = [line for line in file.read().decode(errors="replace").splitlines() if line.strip()]
                for end in range(LINES, len(lines) + 1, LINES):
                    yield " ".join(" ".join(lines[end - LINES : end]).split())


def write_texts(texts: pa.Array, file: Path) -> None:
    part = file.with_suffix(".part")
    rows = pa.table({"id": np.arange(len(texts), dtype=np.int32), "text": texts})
    pq.write_table(rows, part, row_group_size=10_000, use_dictionary=False)
    part.rename(file)


def texts(step: int = 1) -> Path:
    """A Parquet file of `id` and `text`, with every `step`-th run of 20 non-blank lines. The ids count from 0."""
    file = DATA / ("kernel.parquet" if step == 1 else f"kernel-1-in-{step}.parquet")
    if not file.exists():
        write_texts(pa.array(_runs_of_lines()) if step == 1 else pq.read_table(texts())["text"][::step], file)
    return file


def token_means(documents: pa.ChunkedArray) -> Matrix:
    """Each text as the mean of its tokens' vectors, which the package wordllama ships."""
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer, pre_tokenizers

    package = Path(str(distribution("wordllama").locate_file("wordllama")))
    vectors = load_file(package / "weights/l2_supercat_256.safetensors")["embedding.weight"].astype(np.float32)
    tokenizer = Tokenizer.from_file(str(package / "tokenizers/l2_supercat_tokenizer_config.json"))
    # No token spans two words, and the tokenizer caches short inputs only.
    tokenizer.pre_tokenizer = pre_tokenizers.Split("\N{LOWER ONE EIGHTH BLOCK}", "merged_with_next")
    rows = np.empty((len(documents), vectors.shape[1]), np.float32)
    for start in range(0, len(documents), 10_000):
        batch = [text[:EMBEDDED_CHARACTERS] for text in documents[start : start + 10_000].to_pylist()]
        tokens = [np.array(text.ids, np.int32) for text in tokenizer.encode_batch_fast(batch, add_special_tokens=False)]
        ends = np.cumsum([0, *map(len, tokens)])
        counts = (np.ones(ends[-1], np.float32), np.concatenate(tokens), ends)
        rows[start : start + len(batch)] = sparse.csr_array(counts, (len(batch), len(vectors))) @ vectors
        rows[start : start + len(batch)] /= np.diff(ends)[:, None]
    return rows


def embeddings(start: int, end: int) -> Matrix:
    """A range of the texts in one seeded random order, as unit vectors of 256 dimensions."""

    def make() -> Matrix:
        documents = pq.read_table(texts())["text"]
        rows = token_means(documents.take(np.random.default_rng(0).permutation(len(documents))[start:end]))
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return rows

    return kept(f"kernel-emb-{start}-{end}", make)


def kernel_emb() -> Dense:
    return Dense("kernel_emb_197k", embeddings(0, 500_000)[:197_000], embeddings(500_000, 510_000)[:9_000], 0.45)


def words() -> Dense:
    """The dictionary's distinct words in wordllama's first 100 dimensions: a flat spectrum, and varying norms."""

    def embed() -> Matrix:
        distinct = sorted({word for entry in gcide() for word in re.findall("[a-z]+", entry.lower())})
        return token_means(pa.chunked_array([distinct]))[:, :100]

    return split("words100", kept("words100", embed), 2.5)
