"""What these tests need beyond Python packages. It is fetched on first use, into docker/target."""

import functools
import shutil
import tempfile
from pathlib import Path

from deploy.processes import ROOT, run

TARGET = ROOT / "docker" / "target"
PACKAGES = {
    "weed": "seaweedfs=4.18",
    "docker-compose": "docker-compose",
    "java": "openjdk=25",
    "python3.10": "python=3.10",
    "python3.14": "python=3.14",
}


@functools.cache
def jars(profile):
    """The folder that a profile of docker/pom.xml fills."""
    pom, folder = ROOT / "docker" / "pom.xml", TARGET / profile
    made_from = TARGET / f"{profile}.xml"
    if not (folder.exists() and made_from.exists() and made_from.read_bytes() == pom.read_bytes()):
        shutil.rmtree(folder, ignore_errors=True)
        _run(["mvn", "--batch-mode", "--quiet", "--file", pom, f"-P{profile}", "package"])
        shutil.copy(pom, made_from)
    return folder


def program(name):
    """A program from conda-forge, or without micromamba the one on the PATH."""
    prefix = TARGET / PACKAGES[name].replace("=", "-")
    path = prefix / "bin" / name
    if not path.exists() and shutil.which("micromamba"):
        _run(["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "-c", "conda-forge", PACKAGES[name]])
    found = shutil.which(path) or shutil.which(name)
    assert found, f"These tests need {name} ({PACKAGES[name]}) on the PATH, or micromamba to install it"
    return found


def _run(command):
    with tempfile.TemporaryDirectory() as folder:
        run(command, Path(folder))
