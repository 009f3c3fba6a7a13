"""Finds the files of a dump in folders and archives. Nothing is unpacked to disk."""

import bz2
import gzip
import io
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from resources.sources.files import limits
from resources.sources.files.limits import GIB, MIB, DumpError, Usage

_WANTED = re.compile(r"\.((ya?ml|jsonl?|ndjson|tar|zip)(\.(gz|bz2|xz))?|tgz)$", re.IGNORECASE)
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_DAMAGE = (EOFError, OSError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True)
class File:
    """`data` is None for a file that was passed over unread."""

    name: str
    data: bytes | None = None
    # Nobody vouched for it: its name is no manifest's, or a gathering script put it in an archive.
    doubtful: bool = False


def files_at(path: str, usage: Usage) -> Iterator[File]:
    if path == "-":
        with _explained("standard input"):
            yield from _unpack("standard input", sys.stdin.buffer, usage, doubtful=False)
        return
    with _explained(path):
        if not path:
            raise DumpError("''", None, "the path is empty; name a file or a folder")
        if Path(path).is_dir():
            yield from _folder(Path(path), usage)
        else:
            yield from _file(Path(path), usage)


def _is_wanted(name: str) -> bool:
    # macOS keeps a file's attributes in a binary "._" twin.
    return bool(_WANTED.search(name)) and not name.rpartition("/")[2].startswith("._")


def _folder(top: Path, usage: Usage) -> Iterator[File]:
    pending, seen = [top], set()
    while pending:
        path = pending.pop()
        with _explained(str(path)):
            if not path.is_dir():
                _count(str(path), usage)
                wanted = _is_wanted(path.name) and path.is_file()
                yield from _file(path, usage) if wanted else [File(str(path))]
            elif path.resolve() not in seen and (path is top or path.name != ".git"):
                seen.add(path.resolve())
                pending += sorted(path.iterdir(), reverse=True)


def _file(path: Path, usage: Usage) -> Iterator[File]:
    with path.open("rb") as stream:
        doubtful = not _is_wanted(path.name)
        yield from _unpack(str(path), stream, usage, doubtful, size=path.stat().st_size)


def _unpack(
    name: str, source: Any, usage: Usage, doubtful: bool, size: int = 0, layers: int = 0
) -> Iterator[File]:
    """Tells archives by their first bytes, since standard input has no name."""
    if layers > limits.MAX_PACKING:
        cause = f"it is packed in more than {limits.MAX_PACKING} layers; unpack it first"
        raise DumpError(name, None, cause)
    stream = io.BufferedReader(_Metered(name, source, usage), 2**16)
    head = stream.peek()
    for magic, decompress in _DECOMPRESSORS.items():
        if head.startswith(magic):
            yield from _unpack(name, decompress(stream), usage, doubtful, layers=layers + 1)
            return
    if head[257:263] in (b"ustar\0", b"ustar "):
        members = _tar_members(name, stream)
    elif head.startswith(b"PK\3\4"):
        members = _zip_members(name, _whole(name, stream, size))
    else:
        data = _whole(name, stream, size)
        usage.manifest_bytes += len(data)
        if usage.manifest_bytes > limits.MAX_MANIFEST_BYTES:
            raise _too_much(name, f"{limits.MAX_MANIFEST_BYTES // GIB} GiB of manifests")
        yield File(name, data, doubtful)
        return
    for member, member_size, content in members:
        _count(member, usage)
        _check_unpacked(member, usage.unpacked_bytes + member_size)
        if content and _is_wanted(member):
            yield from _unpack(member, content, usage, True, member_size, layers + 1)
        else:
            yield File(member)


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the archive's end, and loses the rest."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(error) from None


def _tar_members(name: str, stream: io.BufferedIOBase) -> Iterator[tuple[str, int, Any]]:
    with tarfile.open(fileobj=stream, mode="r|", tarinfo=_StrictHeader) as archive:
        for member in archive:
            if not member.isdir():
                content = archive.extractfile(member) if member.isfile() else None
                yield f"{name}:{member.name}", member.size, content
    while stream.read(MIB):  # A compressed stream's checksum is at its end.
        pass


def _zip_members(name: str, data: bytes) -> Iterator[tuple[str, int, Any]]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for member in archive.infolist():
            if member.is_dir():
                continue
            try:
                content = archive.open(member)
            except RuntimeError:
                cause = "it is encrypted or packed by an unknown method; unpack it first"
                raise DumpError(name, None, cause) from None
            with content:
                yield f"{name}:{member.filename}", member.file_size, content


def _whole(name: str, stream: io.BufferedIOBase, size: int) -> bytes:
    data = io.BytesIO()
    while max(size, data.tell()) <= limits.MAX_FILE_BYTES:
        if not data.write(stream.read(2**16)):
            return data.getvalue()
    cause = f"it is larger than {limits.MAX_FILE_BYTES // MIB} MiB; split it into smaller files"
    raise DumpError(name, None, cause)


class _Metered(io.RawIOBase):
    """Counts what is read, and fills each buffer, so that one peek shows a whole tar header."""

    def __init__(self, name: str, source: Any, usage: Usage) -> None:
        self.name, self.source, self.usage = name, source, usage

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self.source.read(len(buffer))
        buffer[: len(chunk)] = chunk
        self.usage.unpacked_bytes += len(chunk)
        _check_unpacked(self.name, self.usage.unpacked_bytes)
        return len(chunk)


def _check_unpacked(name: str, total: int) -> None:
    if total > limits.MAX_UNPACKED_BYTES:
        raise _too_much(name, f"{limits.MAX_UNPACKED_BYTES // GIB} GiB when unpacked")


def _count(name: str, usage: Usage) -> None:
    usage.files += 1
    if usage.files > limits.MAX_FILES:
        raise _too_much(name, f"{limits.MAX_FILES:,} files")


def _too_much(name: str, limit: str) -> DumpError:
    return DumpError(name, None, f"the dump holds more than {limit}; read it in parts")


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.strerror:
            cause = f"{error.strerror.lower()}; check the path and its permissions"
        else:
            cause = f"the archive is damaged or cut short ({error}); fetch it again"
        raise DumpError(name, None, cause) from None
