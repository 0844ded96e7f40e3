import pytest

import tensorberg
from sql.lakes import Pair


@pytest.fixture
def pair(catalog):
    with Pair.in_new_namespace(catalog) as both:
        yield both


@pytest.fixture(scope="module")
def shared(catalog):
    """One pair for all of a module's tests that change nothing."""
    with Pair.in_new_namespace(catalog) as both:
        yield both


@pytest.fixture
def own_catalog(tmp_path):
    return tensorberg.local_catalog(tmp_path / "lake")
