"""Scripts that need an interpreter of their own."""

import os
import subprocess
import sys

# A JVM that lives for seconds never earns back the time of its optimising compiler.
_SHORT_LIVED_JVM = "-XX:TieredStopAtLevel=1"


def run(*command, cwd, succeeds=True, **variables):
    """The finished process. A variable that is None is taken out of its environment."""
    options = f"{os.environ.get('JAVA_TOOL_OPTIONS', '')} {_SHORT_LIVED_JVM}"
    environment = os.environ | {"JAVA_TOOL_OPTIONS": options} | variables
    environment = {name: value for name, value in environment.items() if value is not None}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done


def run_python(script, *arguments, cwd, **variables):
    return run(sys.executable, "-c", script, *arguments, cwd=cwd, **variables)
