from celery import shared_task

from dashboard.notify import rounds


@shared_task(name="kindsight.notify")
def notify() -> None:
    rounds.notify(rounds.base_url())
