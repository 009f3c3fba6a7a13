import json
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.deployment.containers import DOCKER, Container, mirrored
from tests.support import ADMIN_TOKEN
from tests.support.manifests import crd, custom, ready
from tests.support.programs import program
from tests.support.waiting import eventually

SECRETS = {"POSTGRES_PASSWORD": "p@ss/w:rd", "KINDSIGHT_SECRET_KEY": "key-for-tests"}


def compose_config(folder, variables):
    shutil.copy(DOCKER / "compose.yaml", folder)
    (folder / ".env").write_text("".join(f"{name}={text}\n" for name, text in variables.items()))
    command = [program("docker-compose"), "config", "--format=json"]
    return subprocess.run(command, cwd=folder, env={"HOME": folder}, capture_output=True, text=True)


def services(folder, **variables):
    done = compose_config(folder, SECRETS | variables)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("missing", SECRETS)
def test_secrets_have_no_default(tmp_path, missing):
    done = compose_config(tmp_path, SECRETS | {missing: ""})

    assert done.returncode == 1
    assert missing in done.stderr
    assert "openssl rand" in done.stderr


def test_only_web_is_published_and_only_on_loopback(tmp_path):
    found = services(tmp_path, KINDSIGHT_PORT=9000)

    assert [name for name, service in found.items() if "ports" in service] == ["web"]
    (port,) = found["web"]["ports"]
    assert (port["host_ip"], port["published"], port["target"]) == ("127.0.0.1", "9000", 8420)
    assert found["web"]["environment"]["KINDSIGHT_PORT"] == "8420"


def test_parts_are_confined_and_wait_for_the_migration(tmp_path):
    found = services(tmp_path)

    password = found["postgres"]["environment"]["POSTGRES_PASSWORD"]
    for name in ("migrate", "web", "worker", "scheduler"):
        part = found[name]
        assert (part["read_only"], part["cap_drop"]) == (True, ["ALL"])
        assert part["environment"]["PGPASSWORD"] == password == "p@ss/w:rd"
        sources = [volume["source"] for volume in part["volumes"]]
        assert (str(tmp_path / "kube") in sources) == (name == "worker")
        if name != "migrate":
            assert part["depends_on"]["migrate"]["condition"] == "service_completed_successfully"


def test_commands_of_the_services_mirror_a_cluster(
    tmp_path, control_plane, postgres_server, redis_server
):
    gadgets = control_plane.install(crd("Gadget", group="compose.test"))
    control_plane.create(custom(gadgets, "fine", status=ready()))
    user = control_plane.new_user()
    groups = ["compose.test", "apiextensions.k8s.io"]
    control_plane.grant(
        user, [{"apiGroups": groups, "resources": ["*"], "verbs": ["list", "watch"]}]
    )
    (tmp_path / "kube").mkdir()
    shutil.copy(control_plane.kubeconfig(user, context="prod"), tmp_path / "kube" / "config")
    found = services(tmp_path, KINDSIGHT_ADMIN_TOKEN=ADMIN_TOKEN)
    servers = {
        "postgresql://kindsight@postgres:5432/kindsight": postgres_server.fresh_url(),
        "redis://redis:6379/0": redis_server.url,
    }

    with ExitStack() as stack:

        def run(name):
            service = found[name]
            mounts = {volume["target"]: volume["source"] for volume in service["volumes"]}
            part = Container(service["command"], service["environment"], servers | mounts)
            stack.enter_context(part)
            stack.callback(lambda: print(f"{name}:\n{part.output[-4000:]}"))
            return part

        def healthy():
            form, _, *arguments = found["web"]["healthcheck"]["test"]
            assert form == "CMD"
            done = subprocess.run([sys.executable, *arguments], env=web.env, capture_output=True)
            return done.returncode == 0

        web = run("web")
        assert not healthy()
        assert run("migrate").wait() == 0
        parts = [run("worker"), run("scheduler"), web]

        eventually(lambda: mirrored(web, gadgets) == [("prod", "fine", "healthy")], 60)
        assert healthy()
        assert web.address == ("0.0.0.0", found["web"]["ports"][0]["target"])
        assert [part.written_outside_tmp() for part in parts] == [[], [], []]
