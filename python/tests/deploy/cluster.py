"""The services of docker/compose.yaml as local processes.

Commands, environments and Spark's settings are those of the containers, but for three things: each host name becomes
the loopback address, each port a free one, and each of the image's folders a temporary one.
"""

import json
import re
import urllib.request

from deploy import downloads
from deploy.processes import LOOPBACK, ROOT, Process, environment, free_ports, run
from tensorberg import _jars

PORTS = ("4040", "7077", "8080", "8181", "8333", "8888")
# A container has these to itself, at their defaults.
SEAWEED_PORTS = ("master.port", "volume.port", "filer.port", *(f"{p}.port.grpc" for p in ("master", "volume", "filer")))


def compose_model(folder):
    """The file as Docker Compose validates and resolves it. That needs no engine, and is pointed at none."""
    command = [downloads.program("docker-compose"), "--file", ROOT / "docker/compose.yaml", "config", "--format=json"]
    env = environment(DOCKER_HOST=f"unix://{folder}/none", DOCKER_CONFIG=str(folder))
    return json.loads(run(command, folder, env)[0])


def get(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30) as response:
        return response.read().decode()


def answers(url):
    try:
        get(url)
    except OSError:
        return False
    return True


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.services = compose_model(folder)["services"]
        self.processes = {}
        ports = free_ports(len(PORTS) + len(SEAWEED_PORTS) + 1)
        self._words = dict.fromkeys(self.services, LOOPBACK) | {port: str(ports.pop()) for port in PORTS}
        self._seaweed = [f"-{flag}={ports.pop()}" for flag in (*SEAWEED_PORTS, "s3.port.grpc")]
        self.image = folder / "image"
        downloads.jars("catalog")
        run(["sh", ROOT / "docker/install.sh", _jars.find(_jars.RUNTIME).parent, self.image], folder)
        defaults = self.image / "conf/spark-defaults.conf"
        defaults.write_text(self.local(defaults.read_text()))

    def local(self, text):
        """Text that is meant for a container, as it must be here."""
        words = re.compile(rf"(?<![\w.-])({'|'.join(self._words)})(?![\w.-])")
        return words.sub(lambda found: self._words[found[0]], text).replace("/opt/tensorberg", str(self.image))

    def environment(self, service):
        given = self.services[service].get("environment", {})
        private = {"JUPYTER_CONFIG_DIR": str(self.folder / "jupyter"), "JUPYTER_DATA_DIR": str(self.folder / "jupyter")}
        env = environment(**private, **{name: self.local(value) for name, value in given.items()})
        # Up to seven JVMs load Spark here. The other tests leave the verifier on.
        env["JAVA_TOOL_OPTIONS"] += " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
        return env

    def up(self, name):
        """Starts a service after those that it depends on, and waits for its health check's address to answer."""
        service = self.services[name]
        for needed in service.get("depends_on", ()):
            self.up(needed)
        if name in self.processes:
            return
        self.processes[name] = []
        for replica in range(service.get("deploy", {}).get("replicas", 1)):
            folder = self.folder / f"{name}-{replica}"
            (folder / "data").mkdir(parents=True, exist_ok=True)
            words = [*(service.get("entrypoint") or ()), *service["command"]]
            command = [self.local(word.replace("/data", "data")) for word in words]
            process = Process(self._outside_a_container(command), folder, self.environment(name))
            self.processes[name].append(process)
            if check := service.get("healthcheck"):
                process.wait_for(lambda: answers(self.local(check["test"][-1])))

    def _outside_a_container(self, command):
        if command[0] == "weed":
            return [downloads.program("weed"), *command[1:], *self._seaweed]
        # The image has a user of its own, and tests may run as root.
        return [*command, "--allow-root"] if command[0] == "jupyter" else command

    def down(self, *names):
        for name in names or list(self.processes):
            for process in self.processes.pop(name, ()):
                process.close()
