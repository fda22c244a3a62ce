"""Runs what Helm and compose render with no container engine.

Each container gets a loopback address of its own and keeps its ports. Volumes become folders, and the names that a
cluster's DNS would answer become entries in a table.
"""

import base64
import json
import random
import re
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from tests.support.programs import Program

JAMWATCH = [sys.executable, "-m", "jamwatch_cli"]


@dataclass
class Container:
    address: str
    command: list
    env: dict
    mounts: dict = field(default_factory=dict)
    probes: list = field(default_factory=list)

    def mapped_env(self, hosts):
        """A name that the table lacks would be dialled as it stands, so it fails the test first."""
        env = {}
        for name, value in self.env.items():
            value = re.sub(r"[a-z][\w.-]+:\d+", lambda found: _address_of(found[0], hosts), value)
            if name.endswith("_HOST") and not re.fullmatch(r"127\.[\d.]+|service-ricxapp-.*", value):
                value = self.address if value == "0.0.0.0" else hosts[value]
            for path, folder in self.mounts.items():
                value = str(folder) + value.removeprefix(path) if value.startswith(path) else value
            env[name] = value
        return env | dict.fromkeys(("RMR_HOSTS", "JAMWATCH_SIM_PLATFORM__HOSTS"), json.dumps(hosts))


def _address_of(name_and_port, hosts):
    name, port = name_and_port.split(":")
    return hosts.get(name_and_port) or f"{hosts[name]}:{port}"


def addresses():
    network = f"127.{random.SystemRandom().randrange(1, 255)}.{random.SystemRandom().randrange(255)}"
    return (f"{network}.{host}" for host in range(2, 255))


def from_kubernetes(deployments, services, secrets, folder, free_addresses):
    """Containers by Deployment name, and the table of hosts."""
    containers, hosts = {}, {}
    for (namespace, name), deployment in deployments.items():
        pod, address = deployment["spec"]["template"], next(free_addresses)
        (spec,) = pod["spec"]["containers"]

        def secret(secret_name, namespace=namespace):
            return {
                key: base64.b64decode(value).decode() for key, value in secrets[namespace, secret_name]["data"].items()
            }

        env = {}
        for variable in spec["env"]:
            if reference := variable.get("valueFrom", {}).get("secretKeyRef"):
                env[variable["name"]] = secret(reference["name"])[reference["key"]]
            else:
                env[variable["name"]] = variable.get("value", address)
        for volume in pod["spec"]["volumes"]:
            (folder / name / volume["name"]).mkdir(parents=True)
            for key, value in secret(volume["secret"]["secretName"]).items() if "secret" in volume else ():
                (folder / name / volume["name"] / key).write_text(value)
        mounts = {mount["mountPath"]: folder / name / mount["name"] for mount in spec["volumeMounts"]}
        containers[name] = Container(address, [*JAMWATCH, *spec["args"]], env, mounts)
        containers[name].probes = [
            f"http://{address}:{_port(spec, probe['port'])}{probe['path']}"
            for probe in (spec[kind]["httpGet"] for kind in ("livenessProbe", "readinessProbe"))
        ]
        for (service_namespace, service_name), service in services.items():
            if (
                service_namespace == namespace
                and service["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
            ):
                for port in service["spec"]["ports"]:
                    hosts[f"{service_name}.{namespace}:{port['port']}"] = f"{address}:{_port(spec, port['targetPort'])}"
    return containers, hosts


def _port(container_spec, name):
    return next(port["containerPort"] for port in container_spec["ports"] if port["name"] == name)


def from_compose(config, folder, redis_server):
    containers = {}
    for (name, service), address in zip(config["services"].items(), addresses(), strict=False):
        command = service["command"]
        command = [*JAMWATCH, *command] if "build" in service else [redis_server, *command[1:], "--bind", address]
        mounts = {volume["target"]: folder / volume["source"] for volume in service.get("volumes", ())}
        containers[name] = Container(address, command, service.get("environment", {}), mounts)
    return containers, {name: container.address for name, container in containers.items()}


@contextmanager
def started(containers, hosts, folder):
    """Yields a function that gives the end of each one's output."""
    with ExitStack() as stack:
        programs = [
            stack.enter_context(Program(container.command, folder / f"{name}.log", container.mapped_env(hosts)))
            for name, container in containers.items()
        ]
        yield lambda: "\n".join(f"{each.log_path.name}:\n{each.output()[-3000:]}" for each in programs)
