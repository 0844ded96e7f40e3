"""The lake's tables behind a read-only S3 endpoint on loopback, which delays each request and counts the bytes.

The server hands files to the kernel. The tests' full S3 server would take a large share of the cores that the engines
run on, which a remote store does not, and a scan would suffer most from that.
"""

import multiprocessing
import re
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from pyarrow.fs import LocalFileSystem, SubTreeFileSystem
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.manifest import DataFile
from pyiceberg.table import Table
from pyspark.sql import SparkSession

LATENCY = 0.03
CATALOG, _BUCKET, _REGION, _KEY = "remote", "lake", "us-east-1", "testing"


class ObjectStore:
    def __init__(self, folder: Path) -> None:
        self._folder, context = folder, multiprocessing.get_context("spawn")
        self._sent, (receiver, sender) = context.Value("q", 0), context.Pipe(False)
        self._server = context.Process(target=_serve, args=(folder, self._sent, sender), daemon=True)
        self._server.start()
        sender.close()
        self._database = f"sqlite:///{folder}/remote.db"
        self._client = {
            "s3.endpoint": f"http://127.0.0.1:{receiver.recv()}",
            "s3.access-key-id": _KEY,
            "s3.secret-access-key": _KEY,
        }

    def bytes_sent(self) -> int:
        return self._sent.value

    def mirror(self, table: Table) -> Table:
        """The same data files under new metadata, in which every path is in the bucket."""
        name, reader = table.name(), SqlCatalog(CATALOG, uri=self._database, **self._client, **{"s3.region": _REGION})
        if reader.table_exists(name):
            return reader.load_table(name)
        location, root = f"s3://{_BUCKET}/{name[-1]}", self._folder / _BUCKET / name[-1]
        (root / "metadata").mkdir(parents=True)
        (root / "data").symlink_to(Path(table.location().removeprefix("file:"), "data"))
        history = {"snapshots": [], "snapshot_log": [], "metadata_log": [], "refs": {}, "current_snapshot_id": None}
        empty = table.metadata.model_copy(update={"location": location, **history})
        (root / "metadata/00000.metadata.json").write_text(empty.model_dump_json())
        direct = {"py-io-impl": f"{__name__}.{FolderIO.__name__}", "folder": str(self._folder)}
        writer = SqlCatalog(CATALOG, uri=self._database, **direct)
        writer.create_namespace_if_not_exists(name[:-1])
        copy = writer.register_table(name, f"{location}/metadata/00000.metadata.json")
        with copy.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
            for task in table.scan().plan_files():
                append.append_data_file(_moved(task.file, location))
        return reader.load_table(name)

    def attach(self, spark: SparkSession) -> None:
        """Gives Spark the catalog of the mirrored tables."""
        options = {
            "type": "jdbc",
            "uri": f"jdbc:sqlite:{self._folder}/remote.db",
            "jdbc.schema-version": "V1",
            "warehouse": f"s3://{_BUCKET}",
            "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
            "client.region": _REGION,
            "s3.path-style-access": "true",
            "cache-enabled": "false",
            **self._client,
        }
        spark.conf.set(f"spark.sql.catalog.{CATALOG}", "org.apache.iceberg.spark.SparkCatalog")
        for name, value in options.items():
            spark.conf.set(f"spark.sql.catalog.{CATALOG}.{name}", value)

    def close(self) -> None:
        self._server.terminate()
        self._server.join()


class FolderIO(PyArrowFileIO):
    """Writes the bucket's objects straight into the folder that is served."""

    def __init__(self, properties: dict[str, str]) -> None:
        super().__init__(properties)
        self.fs_by_scheme = lambda *_: SubTreeFileSystem(properties["folder"], LocalFileSystem())


def _moved(file: DataFile, location: str) -> DataFile:
    path = f"{location}/data/{file.file_path.rpartition('/data/')[2]}"
    kept = ("content", "file_format", "partition", "record_count", "file_size_in_bytes", "column_sizes", "value_counts")
    kept += ("null_value_counts", "nan_value_counts", "lower_bounds", "upper_bounds", "split_offsets", "sort_order_id")
    return DataFile.from_args(file_path=path, **{name: getattr(file, name) for name in kept})


def _serve(folder: Path, sent: Any, port: Any) -> None:
    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_GET(self) -> None:
            time.sleep(LATENCY)
            path = folder / unquote(urlsplit(self.path).path).lstrip("/")
            if ".." in path.parts or not path.is_file():
                self.send_error(404)
                return
            size, asked = path.stat().st_size, re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers["Range"] or "")
            start, stop = 0, size
            if asked and asked[1]:
                start, stop = int(asked[1]), min(size, int(asked[2] or size) + 1)
            elif asked:
                start = max(0, size - int(asked[2]))
            self.send_response(206 if asked else 200)
            self.send_header("Content-Length", str(stop - start))
            if asked:
                self.send_header("Content-Range", f"bytes {start}-{stop - 1}/{size}")
            self.end_headers()
            if self.command == "GET":
                self._send(path, start, stop)

        do_HEAD = do_GET

        def _send(self, path: Path, start: int, stop: int) -> None:
            """A client may ask for all the rest of an object, and hang up once it has enough."""
            with path.open("rb") as file:
                file.seek(start)
                try:
                    self.connection.sendfile(file, start, stop - start)
                finally:
                    with sent.get_lock():
                        sent.value += file.tell() - start

        def handle(self) -> None:
            with suppress(ConnectionError):
                super().handle()

        def log_message(self, *_: object) -> None:
            """Keeps quiet."""

    class Server(ThreadingHTTPServer):
        request_queue_size = 256

    server = Server(("127.0.0.1", 0), Handler)
    port.send(server.server_port)
    server.serve_forever()
