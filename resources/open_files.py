"""Each watch and each visitor has a socket, and the usual limit is 1,024, or 256 on macOS."""

import resource
from contextlib import suppress


def allow_many_sockets() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS calls its hard limit infinite, and refuses more than 10,240.
    wanted = 10_240 if hard == resource.RLIM_INFINITY else hard
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
