"""The wheel holds all that the application needs, far from the checkout."""

import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def install_wheel(folder):
    """Return the `bin` of a new environment that has the wheel, and borrows our dependencies."""
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, cwd=CHECKOUT)
    (wheel,) = folder.glob("*.whl")
    environment = folder / "venv"
    venv.create(environment, symlinks=True)
    python = environment / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    run(*pip, "install", "--no-index", "--no-deps", wheel, cwd=folder)
    # Python skips the .pth files of a folder added this way, so the checkout stays out of reach.
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return python.parent


def test_installed_wheel_serves_a_page_with_its_styles_and_scripts(tmp_path, kindsight):
    programs = install_wheel(tmp_path)
    search_path = run(programs / "python", "-c", "import sys; print(*sys.path, sep='\\n')", cwd="/")
    assert str(CHECKOUT) not in search_path.splitlines()

    server = kindsight("serve", "--no-cluster", script=programs / "kindsight")

    page = server.get("/")
    assert page.status == 200
    assets = re.findall(r'(?:href|src)="(/static/[^"]+)"', page.data.decode())
    responses = {asset: server.get(asset, token=None) for asset in assets}
    assert [asset for asset, response in responses.items() if response.status != 200] == []
    types = {response.headers["Content-Type"].split(";")[0] for response in responses.values()}
    assert types >= {"text/css", "text/javascript"}
