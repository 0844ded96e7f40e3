"""Where the jars for Spark are. The build hook loads this file too, so it imports nothing of ours."""

import os
from pathlib import Path

VARIABLE = "TENSORBERG_JARS"
RUNTIME, ICEBERG, SQLITE = "tensorberg-spark-runtime", "iceberg-spark-runtime", "sqlite-jdbc"


def find_in(folder: Path, name: str) -> Path:
    """The one jar of that name in a folder or in its `lib`, which is how Maven leaves them."""
    found = [*folder.glob(f"{name}-*.jar"), *folder.glob(f"lib/{name}-*.jar")]
    if not found:
        raise FileNotFoundError(
            f"There is no {name} jar in {folder}. Build the jars with `mvn -DskipTests package`, "
            f"and set {VARIABLE} to the folder spark-ext/target"
        )
    if len(found) > 1:
        raise FileExistsError(f"There are several {name} jars in {folder}: remove all but one")
    return found[0].resolve()


def find(name: str) -> Path:
    """Looks in the folder that the environment names, else in the wheel, else in the surrounding checkout."""
    package = Path(__file__).resolve().parent
    if (chosen := os.environ.get(VARIABLE, "none")) not in ("", "none"):
        return find_in(Path(chosen), name)
    checkout = package.parent.parent.parent / "spark-ext"
    return find_in(checkout / "target" if (checkout / "pom.xml").exists() else package / "jars", name)
