"""An S3-compatible server on loopback, in its own process, that can add latency and logs its requests."""

import subprocess
import sys
import time
from pathlib import Path

BUCKET = "lake"


class S3Server:
    def __init__(self, folder):
        self._folder = Path(folder)
        self.set_latency(0)
        (self._folder / "requests").touch()
        self._process = subprocess.Popen([sys.executable, __file__, folder], stdout=subprocess.PIPE, text=True)
        self.endpoint = f"http://127.0.0.1:{int(self._process.stdout.readline())}"

    @property
    def properties(self):
        """PyIceberg's settings. With an explicit region and keys, its client looks nothing up."""
        return {
            "s3.endpoint": self.endpoint,
            "s3.region": "us-east-1",
            "s3.access-key-id": "testing",
            "s3.secret-access-key": "testing",
        }

    def set_latency(self, seconds):
        (self._folder / "latency.new").write_text(str(seconds))
        (self._folder / "latency.new").replace(self._folder / "latency")

    def requests(self):
        return (self._folder / "requests").read_text().splitlines()

    def close(self):
        self._process.terminate()
        self._process.communicate()


def serve(folder):
    import logging

    from moto.moto_server.werkzeug_app import create_backend_app
    from moto.s3.models import FakeKey
    from werkzeug.serving import make_server
    from werkzeug.test import Client

    # Moto copies a whole object for each range request, which no real server does.
    stored = FakeKey.value

    def value(key):
        if "_kept_value" not in vars(key):
            key._kept_value = stored.fget(key)
        return key._kept_value

    def replace_value(key, new):
        vars(key).pop("_kept_value", None)
        stored.fset(key, new)

    FakeKey.value = property(value, replace_value)
    s3 = create_backend_app("s3")
    Client(s3).put(f"/{BUCKET}")

    def application(environ, start_response):
        with (folder / "requests").open("a") as log:
            log.write(f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']}\n")
        time.sleep(float((folder / "latency").read_text()))
        return s3(environ, start_response)

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, application, threaded=True)
    print(server.port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
