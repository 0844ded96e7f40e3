import contextlib

import pytest
from pyiceberg.catalog.rest import RestCatalog

from deploy.cluster import Cluster
from deploy.driver import EXTENSION, LOCAL, Driver, hadoop_catalog


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    """The cluster's catalog and store, running. A test starts the other services if it needs them."""
    services = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        services.up("rest-catalog")
        yield services
    finally:
        services.down()


@pytest.fixture(scope="package")
def rest(cluster):
    """The cluster's catalog in PyIceberg."""
    env = cluster.environment("notebook")
    properties = {
        "uri": env["PYICEBERG_CATALOG__LAKE__URI"],
        "s3.endpoint": env["PYICEBERG_CATALOG__LAKE__S3__ENDPOINT"],
        "s3.region": env["AWS_REGION"],
        "s3.access-key-id": env["AWS_ACCESS_KEY_ID"],
        "s3.secret-access-key": env["AWS_SECRET_ACCESS_KEY"],
    }
    return RestCatalog("lake", **properties)


@pytest.fixture(scope="package")
def classic(cluster, tmp_path_factory):
    """Local PySpark with Tensorberg's extension alone, the cluster's jars and catalog `lake`, and two more catalogs."""
    folder = tmp_path_factory.mktemp("classic")
    catalogs = [
        *hadoop_catalog("hadoop", folder / "hadoop"),
        *hadoop_catalog("spark_catalog", folder / "session", "SparkSessionCatalog"),
    ]
    with contextlib.closing(Driver([*LOCAL, *EXTENSION, *catalogs], folder, cluster.environment("notebook"))) as driver:
        yield driver
