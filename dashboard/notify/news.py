"""Something that a route is yet to be told."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from dashboard.notify.messages import MESSAGE, Message
from dashboard.notify.models import Announcement


@dataclass(frozen=True)
class News:
    """Once it is told, `announcement` is saved or, after an end, deleted."""

    announcement: Announcement
    due_at: datetime
    # A storm may wait for many rounds, so the words are found only when it leaves.
    message: Callable[[], Message | None]
    is_paced: bool = False


def last_told(announcement: Announcement) -> Message:
    return MESSAGE.validate_json(announcement.told)
