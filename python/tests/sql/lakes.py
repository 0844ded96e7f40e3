"""Iceberg tables beside their native DuckDB twins, and a FileIO that tells what is read."""

import re
import threading
import uuid
from collections import Counter

import duckdb
import pyarrow as pa
from pyiceberg.io.pyarrow import PyArrowFile, PyArrowFileIO

import tensorberg


class Pair:
    """A session on one namespace, and a DuckDB database to hold native twins of its tables."""

    def __init__(self, catalog, namespace, zone="UTC", **options):
        self.catalog, self.namespace = catalog, namespace
        self.session = tensorberg.Session(catalog, namespace=namespace, config={"TimeZone": zone}, **options)
        self.native = duckdb.connect()
        self.native.execute("SET TimeZone = ?", [zone])

    @classmethod
    def in_new_namespace(cls, catalog):
        namespace = f"ns{uuid.uuid4().hex}"
        catalog.create_namespace(namespace)
        return cls(catalog, namespace)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.session.close()
        self.native.close()

    def add(self, name, *commits, group_rows=None, partition=(), properties=None):
        """One table, with a commit for each Arrow table or dict. `partition` lists (column, transform)."""
        commits = [pa.table(rows) for rows in commits]
        limit = {"write.parquet.row-group-limit": str(group_rows)} if group_rows else {}
        table = self.catalog.create_table(
            (self.namespace, name), commits[0].schema, properties=limit | (properties or {})
        )
        with table.update_spec() as spec:
            for column, transform in partition:
                spec.add_field(column, transform)
        for rows in commits:
            if len(rows):
                table.append(rows)
        self.twin(name, pa.concat_tables(commits))
        return table

    def twin(self, name, rows):
        self.native.register("source", rows)
        quoted = name.replace('"', '""')
        self.native.execute(f'CREATE OR REPLACE TABLE "{quoted}" AS FROM source')
        self.native.unregister("source")

    def check(self, query, params=None):
        """Asserts the same names, types and rows from both, in any order. Returns ours."""
        ours = self.session.sql(query, params).to_arrow()
        theirs = self.native.sql(query, params=params).to_arrow_table()
        assert ours.schema == theirs.schema, query
        assert Counter(map(repr, rows_of(ours))) == Counter(map(repr, rows_of(theirs))), (query, params)
        return ours

    def rows(self, query, params=None):
        return rows_of(self.session.sql(query, params).to_arrow())

    def scans(self, query, params=None):
        return scans_of(self.session.sql(query, params))


def rows_of(table):
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def scans_of(result):
    """The lines of explain() for each scan, as a dict."""
    blocks = result.explain().split("\nCache: ")[0].split("Scan ")[1:]
    return [dict(re.findall(r"^  ([a-z ]+): +(.*)$", block, re.MULTILINE)) for block in blocks]


class WatchedIO(PyArrowFileIO):
    """Counts the bytes read from each file. Name it in a catalog's `py-io-impl`."""

    read = Counter()  # noqa: RUF012
    lock = threading.Lock()

    @classmethod
    def parquet_bytes(cls):
        """The bytes read from each data file since the last call."""
        with cls.lock:
            counts = {path: count for path, count in cls.read.items() if path.endswith(".parquet")}
            cls.read.clear()
        return counts

    def new_input(self, location):
        plain = super().new_input(location)
        return _WatchedFile(location, plain._path, plain._filesystem)


class _WatchedFile(PyArrowFile):
    def open(self, seekable=True):
        stream = super().open(seekable)
        return _WatchedStream(stream, self.location) if self.location.endswith(".parquet") else stream


class _WatchedStream:
    def __init__(self, stream, location):
        self._stream, self._location = stream, location
        self.seek, self.tell, self.close = stream.seek, stream.tell, stream.close

    closed = property(lambda self: self._stream.closed)

    def read(self, size=None):
        data = self._stream.read(size)
        with WatchedIO.lock:
            WatchedIO.read[self._location] += len(data)
        return data

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
