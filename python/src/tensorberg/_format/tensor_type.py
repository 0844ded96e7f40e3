"""The parameters of a tensor column, and where an Iceberg schema keeps them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from pyiceberg.types import (
    BinaryType,
    DoubleType,
    FloatType,
    IntegerType,
    ListType,
    LongType,
    NestedField,
    StructType,
)

# The versions of the stored format. The hash functions have their own, in `hashing`.
PLAIN_VERSION, SKETCHED_VERSION = 1, 2
METRIC_OF_HASH = {"brp": "euclidean", "minhash": "jaccard", "simhash": "cosine"}
MAX_DIM = 2**30
MAX_STORED_VALUES = 2**24
MAX_BUCKETS = 65_536
VALUE_FIELDS = ("type", "size", "indices", "values")

_DOC_PREFIX = "tensorberg/"
_PARAMETERS = ("dim", "hash_func", "metric", "num_hashes", "bucket_width", "seed", "storage", "sketch_bits")
_DEFAULT_AND_MOST_HASHES = {"brp": (2, 16), "minhash": (2, 64), "simhash": (16, 63)}


@dataclass(frozen=True)
class TensorType:
    """A `tensor(...)` type with every parameter resolved. `bucket_width` is 0 unless the hash is brp."""

    dim: int
    hash_func: str
    num_hashes: int
    bucket_width: float
    seed: int
    storage: str
    sketch_bits: int = 0

    @classmethod
    def parse(cls, text: str) -> "TensorType":
        given = _split_parameters(text)
        if "dim" not in given:
            raise ValueError(f"Invalid tensor type: {text!r} (dim is required)")
        dim = _integer("dim", given["dim"], 1, MAX_DIM)
        hash_func = _hash_func(given)
        default_hashes, most_hashes = _DEFAULT_AND_MOST_HASHES[hash_func]
        storage = _choice("storage", given.get("storage", "auto"), "auto", "dense", "sparse")
        if storage == "dense" and dim > MAX_STORED_VALUES:
            raise ValueError(f"Invalid dim: {dim} (must be <= {MAX_STORED_VALUES} with storage=dense)")
        return cls(
            dim=dim,
            hash_func=hash_func,
            num_hashes=_integer("num_hashes", given.get("num_hashes", str(default_hashes)), 1, most_hashes),
            bucket_width=_bucket_width(given.get("bucket_width"), hash_func, dim),
            seed=_integer("seed", given.get("seed", "0"), -(2**63), 2**63 - 1),
            storage=storage,
            sketch_bits=_sketch_bits(given.get("sketch_bits", "0")),
        )

    @property
    def version(self) -> int:
        """The format version of the column, and of the rows that are written to it."""
        return SKETCHED_VERSION if self.sketch_bits else PLAIN_VERSION

    def __str__(self) -> str:
        width = f"bucket_width={Decimal(repr(self.bucket_width)):f}, " if self.hash_func == "brp" else ""
        sketch = f", sketch_bits={self.sketch_bits}" if self.sketch_bits else ""
        return (
            f"tensor(dim={self.dim}, hash_func={self.hash_func}, num_hashes={self.num_hashes}, "
            f"{width}seed={self.seed}, storage={self.storage}{sketch})"
        )

    def struct(self, ids: Iterator[int], buckets: int | None) -> StructType:
        """The Iceberg type of a column with these parameters."""
        return StructType(
            NestedField(next(ids), "type", IntegerType()),
            NestedField(next(ids), "size", IntegerType()),
            NestedField(next(ids), "indices", ListType(next(ids), IntegerType(), element_required=False)),
            NestedField(next(ids), "values", ListType(next(ids), FloatType(), element_required=False)),
            NestedField(next(ids), "key", LongType(), doc=f"{_DOC_PREFIX}{self.version} {self}"),
            NestedField(next(ids), "bucket", IntegerType(), doc=f"buckets={buckets}" if buckets else None),
            NestedField(next(ids), "norm", DoubleType()),
            NestedField(next(ids), "version", IntegerType()),
            NestedField(next(ids), "hash_id", LongType()),
            NestedField(next(ids), "num_buckets", IntegerType()),
            *([NestedField(next(ids), "sketch", BinaryType())] if self.sketch_bits else []),
        )


def is_tensor(column: NestedField) -> bool:
    """Whether a column has the fields of a tensor, with or without parameters."""
    children = column.field_type.fields if isinstance(column.field_type, StructType) else ()
    return tuple(child.name for child in children[:4]) == VALUE_FIELDS


def tensor_type_of(column: NestedField) -> TensorType | None:
    """The parameters of a tensor column; None for any other column. Refuses an unknown format version."""
    doc = _doc(column, "key")
    if not doc.startswith(_DOC_PREFIX):
        return None
    version, _, parameters = doc.removeprefix(_DOC_PREFIX).partition(" ")
    if version not in (str(PLAIN_VERSION), str(SKETCHED_VERSION)):
        raise ValueError(
            f"Column {column.name!r} has format version {version}, "
            f"but this release knows only versions {PLAIN_VERSION} and {SKETCHED_VERSION}: upgrade Tensorberg"
        )
    try:
        return TensorType.parse(parameters)
    except ValueError as error:
        raise ValueError(f"Column {column.name!r} has damaged parameters in its schema. {error}") from None


def has_sketches(column: NestedField) -> bool:
    tensor = tensor_type_of(column)
    return bool(tensor and tensor.sketch_bits)


def bucket_count_of(column: NestedField) -> int:
    doc = _doc(column, "bucket")
    return check_bucket_count(doc.removeprefix("buckets=")) if doc.startswith("buckets=") else 1


def check_bucket_count(count: int | str) -> int:
    return _integer("bucket count", str(count), 1, MAX_BUCKETS)


def _doc(column: NestedField, child: str) -> str:
    field = column.field_type.field_by_name(child) if isinstance(column.field_type, StructType) else None
    return (field.doc or "") if field else ""


def _split_parameters(text: str) -> dict[str, str]:
    match = re.fullmatch(r"\s*tensor\s*\((.*)\)\s*", text.lower(), re.DOTALL)
    if not match:
        raise ValueError(f"Invalid tensor type: {text!r} (must look like 'tensor(dim=128)')")
    given: dict[str, str] = {}
    for parameter in match[1].split(",") if match[1].strip() else ():
        name, _, value = (part.strip() for part in parameter.partition("="))
        if _choice("tensor parameter", name, *_PARAMETERS) in given:
            raise ValueError(f"Invalid tensor type: {text!r} ({name} is given twice)")
        given[name] = value.strip("'\"")
    return given


def _choice(name: str, value: str, *allowed: str) -> str:
    if value not in allowed:
        raise ValueError(f"Invalid {name}: {value!r} (must be one of {', '.join(allowed)})")
    return value


def _integer(name: str, text: str, least: int, most: int) -> int:
    if not re.fullmatch(r"[+-]?[0-9]+", text) or not least <= int(text) <= most:
        raise ValueError(f"Invalid {name}: {text} (must be a whole number from {least} to {most})")
    return int(text)


def _hash_func(given: dict[str, str]) -> str:
    """The function that `hash_func` names, or the one for `metric`."""
    named = _choice("hash_func", given.get("hash_func", "brp"), *METRIC_OF_HASH)
    if "metric" not in given:
        return named
    by_metric = {metric: function for function, metric in METRIC_OF_HASH.items()}
    meant = by_metric[_choice("metric", given["metric"], *by_metric)]
    if "hash_func" in given and meant != named:
        raise ValueError(
            f"metric={given['metric']} means hash_func={meant}, but hash_func is {named}. Give just one of the two"
        )
    return meant


def _sketch_bits(text: str) -> int:
    if not re.fullmatch(r"\+?0*[0124]", text):
        raise ValueError(f"Invalid sketch_bits: {text} (must be 0, 1, 2 or 4)")
    return int(text)


def _bucket_width(text: str | None, hash_func: str, dim: int) -> float:
    if hash_func != "brp":
        if text is not None:
            raise ValueError(f"Invalid bucket_width: {text} (only hash_func=brp has one)")
        return 0.0
    if text is None:
        return 2.0 ** -(3 + ((dim - 1).bit_length() + 1) // 2)
    if not re.fullmatch(r"\+?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?", text) or not 0 < float(text) < math.inf:
        raise ValueError(f"Invalid bucket_width: {text} (must be a finite number > 0)")
    return float(text)
