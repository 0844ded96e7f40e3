# One image for Spark's master and workers, the REST catalog and Jupyter. Its context is the repository's root.
FROM maven:3.9-eclipse-temurin-17 AS jars
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.m2 \
    mvn --batch-mode --quiet -Dmaven.test.skip package -pl spark-ext -am \
    && mvn --batch-mode --quiet --file docker/pom.xml package
RUN sh docker/install.sh spark-ext/target /opt/tensorberg

FROM python:3.11-slim-bookworm
# A JDK, as the REST catalog runs from source. Spark's scripts need ps, and the health checks wget.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends openjdk-17-jdk-headless procps wget \
    && rm -rf /var/lib/apt/lists/*
# The large packages come first, so that a change to the source does not install them again.
COPY python/constraints.txt examples/requirements.txt /opt/
RUN --mount=type=cache,target=/root/.cache/pip \
    pip install --constraint /opt/constraints.txt --requirement /opt/requirements.txt pyspark
RUN --mount=type=bind,from=jars,source=/source,target=/source \
    --mount=type=cache,target=/root/.cache/pip \
    TENSORBERG_JARS=/source/spark-ext/target pip install --constraint /opt/constraints.txt "/source/python[spark]"
COPY --from=jars /opt/tensorberg /opt/tensorberg

RUN useradd --create-home tensorberg && install --directory --owner=tensorberg /data
USER tensorberg
WORKDIR /home/tensorberg
COPY --chown=tensorberg examples/*.ipynb ./
