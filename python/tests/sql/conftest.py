import uuid

import pytest

import tensorberg
from sql.lakes import Pair


@pytest.fixture
def pair(catalog):
    """An empty namespace, and a DuckDB database to hold native twins of its tables."""
    namespace = f"ns{uuid.uuid4().hex}"
    catalog.create_namespace(namespace)
    with Pair(catalog, namespace) as both:
        yield both


@pytest.fixture
def own_catalog(tmp_path):
    return tensorberg.local_catalog(tmp_path / "lake")
