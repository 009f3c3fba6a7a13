"""Helm, and the kubelet's part in a release."""

import base64
import contextlib
import json
import subprocess
from datetime import UTC, datetime

import yaml

from tests.deployment.containers import DOCKER, Container
from tests.support.processes import Process
from tests.support.programs import program
from tests.support.waiting import eventually

CHART = DOCKER / "chart"
REQUIRED = {"image": {"repository": "kindsight"}, "existingSecret": "settings"}
# The client library has the token's place as a constant, and a test cannot mount anything there.
MOVE_ACCOUNT = """
from kubernetes.config import incluster_config
incluster_config.SERVICE_TOKEN_FILENAME = {token!r}
incluster_config.SERVICE_CERT_FILENAME = {ca!r}
"""


def helm(home, *args, values=None):
    command = [program("helm"), *args, "--values=-"]
    given = json.dumps(REQUIRED | (values or {}))
    return subprocess.run(command, input=given, env={"HOME": home}, capture_output=True, text=True)


def render(home, *flags, **values):
    """The manifests, by kind and name."""
    done = helm(home, "template", "kindsight", CHART, *flags, values=values)
    assert done.returncode == 0, done.stderr
    manifests = filter(None, yaml.safe_load_all(done.stdout))
    return {(one["kind"], one["metadata"]["name"]): one for one in manifests}


class Release(contextlib.ExitStack):
    """The chart on a real API server, which has no controllers and no nodes."""

    def __init__(self, plane, namespace, folder):
        super().__init__()
        self.plane, self.namespace, self.folder = plane, namespace, folder

    def get(self, api, path):
        return self.plane.get(f"/{api}/namespaces/{self.namespace}/{path}")

    def templates(self):
        """The pod template of each Deployment, by its container's name."""
        found = [
            one["spec"]["template"] for one in self.get("apis/apps/v1", "deployments")["items"]
        ]
        return {one["spec"]["containers"][0]["name"]: one for one in found}

    def begin(self, values):
        """Start an install or upgrade, and return the job that Helm then waits for."""
        file = self.folder / "values.json"
        file.write_text(json.dumps(REQUIRED | values))
        command = [program("helm"), "upgrade", "--install", "kindsight", CHART, f"--values={file}"]
        flags = [f"--namespace={self.namespace}", f"--kubeconfig={self.plane.kubeconfig()}"]
        self.helm = Process(command + flags, self.folder / "helm.log", env={"HOME": self.folder})
        self.callback(self.helm.kill)
        self.helm.wait_until(lambda: self.get("apis/batch/v1", "jobs")["items"])
        return self.get("apis/batch/v1", "jobs/kindsight-migrate")

    def finish(self, job):
        """Run the job, report its success, and wait for Helm."""
        migration = self.run(job["spec"]["template"])
        assert migration.wait() == 0, migration.output
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        conditions = [{"type": one, "status": "True"} for one in ("SuccessCriteriaMet", "Complete")]
        status = {"succeeded": 1, "startTime": now, "completionTime": now, "conditions": conditions}
        self.plane.patch(job, {"status": status}, status=True)
        assert self.helm.wait() == 0, self.helm.output
        return migration

    def token(self, account):
        path = f"/api/v1/namespaces/{self.namespace}/serviceaccounts/{account}/token"
        token = self.plane.request("POST", path, {"spec": {}}).json()["status"]["token"]
        header = {"Authorization": f"Bearer {token}"}
        eventually(lambda: self.plane.request("GET", "/apis", headers=header).status == 200)
        return token

    def run(self, template):
        """Start a pod, taking all that it names from the API server."""
        pod = template["spec"]
        (spec,) = pod["containers"]
        env = {}
        for source in spec["envFrom"]:
            env |= self._secret(source["secretRef"]["name"])
        for variable in spec["env"]:
            if source := variable.get("valueFrom", {}).get("secretKeyRef"):
                env[variable["name"]] = self._secret(source["name"])[source["key"]]
            else:
                env[variable["name"]] = variable["value"]
        volumes = {volume["name"]: volume for volume in pod["volumes"]}
        places = {
            mount["mountPath"]: self._mount(spec["name"], volumes[mount["name"]])
            for mount in spec["volumeMounts"]
            if "emptyDir" not in volumes[mount["name"]]
        }
        container = Container(spec["args"], env, places)
        if pod["automountServiceAccountToken"]:
            container.env |= self._mount_account(pod["serviceAccountName"])
        self.callback(container.close)
        container.start()
        self.callback(lambda: print(f"{spec['name']}:\n{container.output[-4000:]}"))
        return container

    def _secret(self, name):
        data = self.get("api/v1", f"secrets/{name}")["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def _mount(self, part, volume):
        if "secret" in volume:
            files = self._secret(volume["secret"]["secretName"])
        else:
            files = self.get("api/v1", f"configmaps/{volume['configMap']['name']}")["data"]
        folder = self.folder / part / volume["name"]
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text)
        return folder

    def _mount_account(self, account):
        folder = self.folder / account
        folder.mkdir(exist_ok=True)
        (folder / "token").write_text(self.token(account))
        (folder / "sitecustomize.py").write_text(
            MOVE_ACCOUNT.format(token=str(folder / "token"), ca=str(self.plane.ca_file))
        )
        return {
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(self.plane.port),
            "PYTHONPATH": str(folder),
        }
