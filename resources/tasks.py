"""Celery's tasks. A lost message costs one tick: the leases say what is left to do."""

from celery import shared_task

from resources.sync.follow import duties, team


@shared_task(name="kindsight.tick")
def tick(flags: team.Flags) -> None:
    vacant = duties.vacancies(team.targets(flags))
    for target in vacant.targets:
        follow.apply_async((target.context, flags, team.OFFERS))
    if vacant.maintenance:
        maintain.apply_async()
    duties.sweep_incidents()


@shared_task(name="kindsight.follow")
def follow(context: str, flags: team.Flags, offers: int) -> None:
    if not team.follow(context, flags, last_offer=offers <= 1):
        follow.apply_async((context, flags, offers - 1))


@shared_task(name="kindsight.maintain")
def maintain() -> None:
    duties.maintain()
