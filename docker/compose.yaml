# A cluster for trying Tensorberg on one machine. See docs/cluster.md.
name: tensorberg

x-s3: &s3
  AWS_ACCESS_KEY_ID: tensorberg
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:-only-for-localhost}
  AWS_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"

x-image: &image
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true

x-health: &health
  interval: 3s
  retries: 40

services:
  s3-store:
    image: chrislusf/seaweedfs:4.18
    entrypoint: [weed]
    command:
      - server
      - -ip=s3-store
      - -dir=/data
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=100
      - -volume.minFreeSpace=200MiB
      - -s3
      - -s3.port=8333
      - -s3.port.iceberg=0
    environment: *s3
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["objects:/data"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -qO/dev/null, "http://s3-store:8333/healthz"]

  rest-catalog:
    <<: *image
    command:
      - java
      - --class-path=/opt/tensorberg/catalog/*
      - /opt/tensorberg/RestCatalog.java
      - rest-catalog
      - "8181"
      - uri=jdbc:sqlite:/data/catalog.db
      - clients=1 # SQLite has one writer at a time.
      - jdbc.schema-version=V1
      - warehouse=s3://lake/warehouse
      - io-impl=org.apache.iceberg.aws.s3.S3FileIO
      - s3.endpoint=http://s3-store:8333
      - s3.path-style-access=true
    environment: *s3
    ports: ["127.0.0.1:8181:8181"]
    volumes: ["catalog:/data"]
    depends_on:
      s3-store: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, wget, -qO/dev/null, "http://rest-catalog:8181/v1/config"]

  spark-master:
    <<: *image
    command: spark-class org.apache.spark.deploy.master.Master --host spark-master --port 7077 --webui-port 8080
    environment:
      SPARK_MASTER_OPTS: -Dspark.master.rest.enabled=false
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -qO/dev/null, "http://spark-master:8080/json/"]

  spark-worker:
    <<: *image
    command: >-
      spark-class org.apache.spark.deploy.worker.Worker
      --cores ${WORKER_CORES:-1} --memory ${WORKER_MEMORY:-2g} --work-dir /data spark://spark-master:7077
    environment: *s3
    deploy:
      replicas: 2
    depends_on:
      spark-master: {condition: service_healthy}

  notebook:
    <<: *image
    hostname: notebook
    # Jupyter makes a random token at each start, and prints it.
    command: >-
      jupyter lab --no-browser --ip=notebook --port=8888
      --ServerApp.custom_display_url=http://127.0.0.1:8888/lab
    environment:
      <<: *s3
      SPARK_CONF_DIR: /opt/tensorberg/conf
      EXAMPLE_CATALOG: lake
      PYICEBERG_CATALOG__LAKE__URI: http://rest-catalog:8181
      PYICEBERG_CATALOG__LAKE__S3__ENDPOINT: http://s3-store:8333
      PYICEBERG_CATALOG__LAKE__S3__REGION: us-east-1
      HF_HUB_DISABLE_TELEMETRY: "1"
    ports: ["127.0.0.1:8888:8888", "127.0.0.1:4040:4040"]
    volumes: ["notebooks:/home/tensorberg"]
    depends_on:
      rest-catalog: {condition: service_healthy}
      spark-worker: {condition: service_started}
    healthcheck:
      <<: *health
      test: [CMD, wget, -qO/dev/null, "http://notebook:8888/api"]

volumes:
  objects:
  catalog:
  notebooks:
