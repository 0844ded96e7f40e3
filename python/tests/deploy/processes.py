"""Programs that the tests start: each in a process group of its own, on loopback, with its output in a file."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

from support.scripts import short_lived_jvm

ROOT = Path(__file__).parents[3]
LOOPBACK = "127.0.0.1"


def environment(**more):
    """This environment without its own Spark, S3 and catalog settings, and with this Python's launchers first."""
    foreign = ("AWS_", "HADOOP_", "JUPYTER_", "PYICEBERG_", "PYSPARK_", "SPARK_")
    return {name: value for name, value in os.environ.items() if not name.startswith(foreign)} | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "AWS_EC2_METADATA_DISABLED": "true",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "JAVA_TOOL_OPTIONS": short_lived_jvm(),
        "SPARK_LOCAL_HOSTNAME": LOOPBACK,
        "SPARK_LOCAL_IP": LOOPBACK,
        **more,
    }


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1] for _ in range(count)]


class Process:
    def __init__(self, command, folder, env, name="output", **pipes):
        folder.mkdir(parents=True, exist_ok=True)
        self._log = folder / f"{name}.log"
        with self._log.open("w") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log} | pipes
            self.popen = subprocess.Popen(list(map(str, command)), cwd=folder, env=env, process_group=0, **streams)

    def log(self):
        return self._log.read_text(errors="replace")

    def wait_for(self, ready, seconds=300):
        deadline = time.monotonic() + seconds
        while not ready():
            assert self.popen.poll() is None, f"{self.popen.args} has ended:\n{self.log()[-6000:]}"
            assert time.monotonic() < deadline, f"{self.popen.args} is not ready:\n{self.log()[-6000:]}"
            time.sleep(0.2)

    def listening_on(self):
        parent = psutil.Process(self.popen.pid)
        sockets = [found for process in (parent, *parent.children(True)) for found in process.net_connections()]
        return {found.laddr.ip.removeprefix("::ffff:") for found in sockets if found.status == psutil.CONN_LISTEN}

    def close(self):
        if self.popen.poll() is None:
            # Jupyter's kernels leave the group.
            for child in psutil.Process(self.popen.pid).children(True):
                with contextlib.suppress(psutil.NoSuchProcess):
                    child.kill()
        with self.popen, contextlib.suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)


def run(command, folder, env=None, status=0):
    """Runs a program to its end, and returns its standard output and its standard error."""
    process = Process(command, folder, env or environment(), stdout=subprocess.PIPE)
    with contextlib.closing(process):
        output = process.popen.communicate()[0].decode()
    assert process.popen.returncode == status, f"{command}\n{output[-2000:]}\n{process.log()[-6000:]}"
    return output, process.log()
