"""Runs a container's command and environment as a plain process, since tests have no engine."""

import json
import re
import stat
from pathlib import Path

from tests.support.kindsight import SCRIPT, Kindsight

DOCKER = Path(__file__).resolve().parents[2] / "docker"
IMAGE = (DOCKER / "Dockerfile").read_text().rpartition("\nFROM ")[2]


def instruction(name):
    """The arguments of each such instruction of the image's last stage."""
    return re.findall(rf"^{name} (.*)$", IMAGE, re.MULTILINE)


class Container(Kindsight):
    """`places` maps the paths and addresses of the container's world to those of this machine."""

    def __init__(self, args, env, places):
        (entrypoint,) = json.loads(*instruction("ENTRYPOINT"))
        super().__init__(*args, script=SCRIPT.with_name(entrypoint))
        self.declared = dict(pair.split("=", 1) for pair in instruction("ENV")) | env
        self._unwritable = [self.folder / "home", self.folder / "cwd"]
        for folder in self._unwritable:
            folder.chmod(stat.S_IRUSR | stat.S_IXUSR)
        places = places | {"/data": self.folder / "home" / "data"}
        self.env = (
            {name: _moved(value, places) for name, value in self.declared.items()}
            | {name: self.env[name] for name in ("PATH", "HOME", "TMPDIR", "KINDSIGHT_PORT")}
            | {"KINDSIGHT_HOST": "127.0.0.1"}
        )

    @property
    def address(self):
        """Where it would listen in a container."""
        return self.declared["KINDSIGHT_HOST"], int(self.declared["KINDSIGHT_PORT"])

    def written_outside_tmp(self):
        """Root ignores a folder's mode, so look as well."""
        return [path for folder in self._unwritable for path in folder.iterdir()]


def _moved(value, places):
    for inside, outside in places.items():
        if value.startswith(inside):
            return f"{outside}{value.removeprefix(inside)}"
    return value


def mirrored(web, crd):
    """The cluster, name and verdict of each object of a kind, as the API has them."""
    response = web.get(f"/api/v1/kinds/{crd['metadata']['name']}/objects")
    rows = response.json()["items"] if response.status == 200 else []
    return sorted((row["cluster"], row["name"], row["verdict"]) for row in rows)
