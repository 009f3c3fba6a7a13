"""A sample fleet of three clusters, with three days of history."""

from datetime import datetime

from dashboard.demo.fleet import Fleet
from dashboard.demo.team import add_teamwork

__all__ = ["Fleet", "add_teamwork", "load"]


def load(now: datetime) -> Fleet:
    """Store the fleet as it is at `now`, in a database that does not hold it yet."""
    return Fleet(now)
