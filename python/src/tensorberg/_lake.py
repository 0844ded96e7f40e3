"""The embedded lake: a SQLite catalog beside a warehouse folder, shared by Spark and PyIceberg."""

import os
from dataclasses import dataclass
from pathlib import Path

from pyiceberg.catalog import Catalog

CATALOG_NAME = "local"


@dataclass(frozen=True)
class Lake:
    root: Path

    @classmethod
    def at(cls, directory: str | os.PathLike[str]) -> "Lake":
        """Resolves the folder and creates it if it is missing."""
        text = os.fspath(directory)
        if "://" in text:
            raise ValueError(f"Invalid lake: {text!r} (must be a local folder; use your own catalog for a URI)")
        root = Path(text).expanduser().absolute()
        # Iceberg stores locations as unescaped URIs, which would end at either character.
        if "?" in str(root) or "#" in str(root):
            raise ValueError(f"Invalid lake: {str(root)!r} (the path must not contain '?' or '#')")
        (root / "warehouse").mkdir(parents=True, exist_ok=True)
        return cls(root.resolve())

    @property
    def database(self) -> Path:
        return self.root / "catalog.db"

    @property
    def warehouse(self) -> str:
        return f"file://{self.root / 'warehouse'}"


def local_catalog(lake: str | os.PathLike[str] = "lake") -> Catalog:
    """Opens the embedded lake in PyIceberg, creating it and its `default` namespace if needed."""
    from pyiceberg.catalog.sql import SqlCatalog
    from sqlalchemy import URL

    paths = Lake.at(lake)
    uri = URL.create("sqlite", database=str(paths.database), query={"timeout": "30"}).render_as_string()
    catalog = SqlCatalog(CATALOG_NAME, uri=uri, warehouse=paths.warehouse)
    catalog.create_namespace_if_not_exists("default")
    return catalog
