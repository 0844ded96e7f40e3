"""A Spark driver in another process, started by Spark's `pyspark` launcher, that runs the functions it is sent.

A JVM takes its jars once, so each class path needs a process of its own.
"""

import os
import pickle
import subprocess
import sys
import traceback
from pathlib import Path

from deploy.processes import Process

LOCAL = ["--master", "local[2]", "--conf", "spark.ui.enabled=false", "--conf", "spark.sql.shuffle.partitions=2"]
EXTENSION = ["--conf", "spark.sql.extensions=io.tensorberg.spark.TensorbergExtensions"]


def hadoop_catalog(name, folder, kind="SparkCatalog"):
    prefix = f"spark.sql.catalog.{name}"
    settings = [f"{prefix}=org.apache.iceberg.spark.{kind}", f"{prefix}.type=hadoop", f"{prefix}.warehouse={folder}"]
    return [word for setting in settings for word in ("--conf", setting)]


def with_jars(*jars):
    return ["--jars", ",".join(map(str, jars))]


class SparkError(Exception):
    pass


class Driver(Process):
    def __init__(self, arguments, folder, env):
        env = env | {"PYSPARK_DRIVER_PYTHON_OPTS": f"-m {__name__}", "PYTHONPATH": str(Path(__file__).parents[1])}
        super().__init__(["pyspark", *arguments], folder, env, "driver", stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def call(self, function, *arguments):
        """The result of `function(spark, *arguments)`."""
        self.popen.stdin.write(pickle.dumps((function, arguments)))
        self.popen.stdin.flush()
        assert self.popen.stdout.peek(1), f"The driver has ended:\n{self.log()[-6000:]}"
        result, error = pickle.load(self.popen.stdout)
        if error:
            raise SparkError(error)
        return result

    def sql(self, statement):
        return self.call(rows, statement)


def rows(spark, statement):
    return [tuple(row) for row in spark.sql(statement).collect()]


def serve():
    from pyspark.sql import SparkSession

    # The JVM inherits standard output, and must not write between the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while sys.stdin.buffer.peek(1):
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            answer = function(SparkSession.builder.getOrCreate(), *arguments), None
        except Exception:
            answer = None, traceback.format_exc()
        answers.write(pickle.dumps(answer))
        answers.flush()


if __name__ == "__main__":
    serve()
