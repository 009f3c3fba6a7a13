"""The reader of dumps, which `kindsight import` and `kindsight check` share."""

from resources.sources.files.dump import Dump, DumpedKind, read_dumps
from resources.sources.files.limits import DumpError

__all__ = ["Dump", "DumpError", "DumpedKind", "read_dumps"]
