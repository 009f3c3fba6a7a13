"""The project's settings, cut off from the variables and home folder of whoever runs the tests."""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path

from tests import support
from tests.support import processes, programs

_folder = Path(tempfile.mkdtemp(prefix="kindsight-tests-"))
atexit.register(shutil.rmtree, _folder, ignore_errors=True)

for _name in list(os.environ):
    if _name.startswith(("KINDSIGHT_", "KUBECONFIG", "KUBERNETES_", "XDG_", "CELERY_", "PG")):
        del os.environ[_name]
os.environ.update(
    HOME=str(_folder),
    TEST_PROGRAMS_DIR=str(programs.CACHE),
    KINDSIGHT_DATA_DIR=str(_folder / "data"),
    KINDSIGHT_ADMIN_TOKEN=support.ADMIN_TOKEN,
)

# Django is set up before pytest parses a conftest's options. xdist's workers inherit the variable.
if "--postgres" in sys.argv or "TESTS_ON_POSTGRES" in os.environ:
    os.environ.update(
        TESTS_ON_POSTGRES="1",
        KINDSIGHT_DATABASE_URL=f"postgres://postgres@127.0.0.1:{processes.free_port()}/postgres",
    )

from dashboard.settings import *  # noqa: E402, F403
from dashboard.settings import DATABASES  # noqa: E402

if "TESTS_ON_POSTGRES" not in os.environ:
    # A file, since threads cannot write to one database in memory side by side.
    DATABASES["default"]["TEST"] = {"NAME": str(_folder / "test.sqlite3")}
