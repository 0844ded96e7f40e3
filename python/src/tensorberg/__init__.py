"""Vector tables for Apache Iceberg: PySpark helpers, a streaming data loader and SQL."""

from typing import TYPE_CHECKING, Any

from tensorberg._extras import require
from tensorberg._lake import local_catalog

if TYPE_CHECKING:
    from tensorberg.sql import Session

__all__ = ["Session", "local_catalog"]


def __getattr__(name: str) -> Any:
    if name == "Session":
        require("duckdb", extra="sql")
        from tensorberg.sql import Session

        return Session
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
