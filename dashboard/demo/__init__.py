"""A sample fleet of three clusters, with three days of history."""

from datetime import datetime

from dashboard.demo.fleet import Fleet

__all__ = ["Fleet", "load"]


def load(now: datetime) -> Fleet:
    """Store the fleet as it is at `now`, in a database that does not hold it yet."""
    return Fleet(now)
