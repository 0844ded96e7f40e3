"""Each way to get batches of (vectors, labels, ids) as torch tensors.

The peers read only the fields that they need, stay in Arrow, and decode with Tensorberg's vectorised
`to_matrix`, which does not copy dense rows. A user's own code would usually be slower.
"""

import numpy as np
import torch

import tensorberg

BATCH = 64
FIELDS = ("id", "label", "emb.type", "emb.size", "emb.indices", "emb.values")
SHUFFLE_BUFFER_ROWS = 10_000


def with_tensorberg(table, **options):
    for batch in tensorberg.scan(table).to_torch_dataset(BATCH, **options):
        yield batch["emb"], batch["label"], batch["id"]


def with_pyiceberg(table):
    for rows in table.scan(selected_fields=FIELDS).to_arrow_batch_reader():
        yield from _slices(_tensors(rows))


def with_bulk_load(table):
    matrix, labels, ids = _tensors(table.scan(selected_fields=FIELDS).to_arrow())
    for chosen in torch.randperm(len(labels)).split(BATCH):
        yield matrix[chosen], labels[chosen], ids[chosen]


def with_datasets(table, shuffle):
    """Hugging Face datasets knows nothing of Iceberg, so it is handed the table's Parquet files."""
    from datasets import IterableDataset

    paths = [task.file.file_path.removeprefix("file://") for task in table.scan().plan_files()]
    dataset = IterableDataset.from_parquet(paths, storage_options=_s3_options(table.io.properties))
    dataset = dataset.shuffle(seed=0, buffer_size=SHUFFLE_BUFFER_ROWS) if shuffle else dataset
    for rows in dataset.with_format("arrow").iter(64 * BATCH):
        yield from _slices(_tensors(rows))


READERS = {
    "tensorberg": with_tensorberg,
    "pyiceberg": with_pyiceberg,
    "bulk": with_bulk_load,
    "datasets": with_datasets,
}


def _tensors(rows):
    arrays = tensorberg.to_matrix(rows["emb"]), np.asarray(rows["label"]), np.asarray(rows["id"])
    return [torch.from_numpy(array) for array in arrays]


def _slices(tensors):
    return zip(*(tensor.split(BATCH) for tensor in tensors), strict=True)


def _s3_options(properties):
    if "s3.endpoint" not in properties:
        return None
    return {
        "key": properties["s3.access-key-id"],
        "secret": properties["s3.secret-access-key"],
        "client_kwargs": {"endpoint_url": properties["s3.endpoint"], "region_name": properties["s3.region"]},
    }
