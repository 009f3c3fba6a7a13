"""The folder of a one-process installation, which only its owner may read."""

import secrets
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

DATABASE = "kindsight.sqlite3"
KEY = "secret-key"


def new_key() -> str:
    return secrets.token_urlsafe(48)


def locate(named: str) -> Path:
    try:
        return Path(named or user_data_path("kindsight")).expanduser()
    except RuntimeError:
        raise ImproperlyConfigured(
            f"Cannot use the data folder {named}: no user has that name. Put a / after ~."
        ) from None


def prepare(folder: Path) -> str:
    """Make the folder and its files, and return the secret key that it keeps."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A mounted volume may belong to another user. The files are private in any case.
        with suppress(PermissionError):
            if not _has_other_uses(folder):
                folder.chmod(0o700)
        # SQLite gives its journal files the mode of the database. An existing one is not opened:
        # closing it would drop the locks that this process holds on it.
        with suppress(FileExistsError):
            (folder / DATABASE).touch(mode=0o600, exist_ok=False)
        return _kept_key(folder / KEY)
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot use the data folder {folder}: {error.strerror}. "
            "Name another with --data-dir or KINDSIGHT_DATA_DIR."
        ) from None


def _has_other_uses(folder: Path) -> bool:
    """Closing a folder such as /tmp or /var/lib would break other programs."""
    return bool(folder.stat().st_mode & stat.S_ISVTX) or any(
        path.is_dir() for path in folder.iterdir()
    )


def _kept_key(path: Path) -> str:
    if not path.exists() or not path.stat().st_size:
        # Written aside and renamed, so that nobody reads half a key. The file's mode is 0600.
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
            draft.write(new_key())
        Path(draft.name).replace(path)
    return path.read_text().strip()
