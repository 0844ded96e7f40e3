"""Puts the jars for Spark into the wheel and the source distribution.

They come from the folder that TENSORBERG_JARS names, else from a Maven build of the surrounding checkout.
TENSORBERG_JARS=none builds without them, for machines that never run Spark.
"""

import os
import runpy
import shutil
import subprocess
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class JarsHook(BuildHookInterface):
    def initialize(self, version, build_data):
        package = Path(self.root, "src", "tensorberg")
        jars = runpy.run_path(str(package / "_jars.py"))
        chosen = os.environ.get(jars["VARIABLE"])
        # An editable install finds the jars in its checkout, and a source distribution already holds them.
        if version == "editable" or chosen == "none" or (package / "jars").is_dir():
            return
        folder = Path(chosen) if chosen else build_jars(Path(self.root).parent)
        target = "tensorberg/jars" if self.target_name == "wheel" else "src/tensorberg/jars"
        for name in (jars["RUNTIME"], jars["ICEBERG"], jars["SQLITE"]):
            jar = jars["find_in"](folder, name)
            build_data["force_include"][str(jar)] = f"{target}/{jar.name}"


def build_jars(checkout):
    maven = shutil.which("mvn")
    if maven is None or not (checkout / "pom.xml").exists():
        raise RuntimeError(
            "Building Tensorberg's jar needs its whole repository, Maven and a JDK from 17 to 25. "
            "Set TENSORBERG_JARS to a folder of built jars, or to 'none' to install without Spark support."
        )
    command = [maven, "--batch-mode", "--quiet", "-DskipTests", "package", "-pl", "spark-ext", "-am"]
    subprocess.run(command, cwd=checkout, check=True)
    return checkout / "spark-ext" / "target"
