"""Kills the process groups that a test run started, even if that run is itself killed.

It reads "+ID" and "-ID" lines. Its input closes when the run ends, however it ends.
"""

import contextlib
import os
import signal
import sys

if __name__ == "__main__":
    groups = set()
    for line in sys.stdin:
        (groups.add if line[0] == "+" else groups.discard)(int(line[1:]))
    for group in groups:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)
