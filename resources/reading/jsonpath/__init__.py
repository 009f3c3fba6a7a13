"""Kubernetes' dialect of JSONPath, which jsonpath-ng's own parser does not speak."""

from resources.reading.jsonpath.nodes import Path
from resources.reading.jsonpath.parser import PathError, compile_path

__all__ = ["Path", "PathError", "compile_path"]
