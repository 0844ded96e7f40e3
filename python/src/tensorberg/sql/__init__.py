"""SQL over Iceberg tables in one process: Tensorberg scans them, and DuckDB runs the rest."""

from tensorberg.sql._result import Result
from tensorberg.sql._session import Session

__all__ = ["Result", "Session"]
