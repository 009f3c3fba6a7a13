"""What administrators have marked as normal."""

from datetime import datetime
from typing import Literal

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from ninja import Router, Status
from pydantic import ConfigDict, Field

from dashboard.access.viewers import viewer_of
from dashboard.triage.marks import as_profiles, mark_as_normal, marks_for, unmark
from dashboard.triage.parameters import all_problems
from dashboard.wire import Json
from resources.models import Mark
from resources.reading.manifest import without_nul

router = Router(by_alias=True)


class MarkJson(Json):
    id: int
    crd: str
    kind: str
    verdict: str
    reason: str
    why: str
    made_by: str
    made_at: datetime


class Marks(Json):
    items: list[MarkJson]


class NewMark(Json):
    model_config = ConfigDict(extra="forbid")

    cause: str = Field(min_length=1, description="A group's `cause`, from /triage.")
    why: str = Field(min_length=1)


@router.get("/normal", response=Marks, url_name="api-normal")
def list_marks(
    request: HttpRequest, format: Literal["json", "yaml"] = "json"
) -> Marks | HttpResponse:
    """With `format=yaml`, the marks as profiles for `--config`."""
    marks = marks_for(viewer_of(request))
    if format == "yaml":
        return HttpResponse(as_profiles(marks), "application/yaml")
    return Marks(items=[_json(mark) for mark in marks])


@router.post("/normal", response={201: Marks}, url_name="api-normal")
def make_mark(request: HttpRequest, body: NewMark) -> Status[Marks]:
    """The group's kind, verdict and reason then raise no problem in any cluster."""
    viewer = viewer_of(request)
    problems = all_problems(viewer.scope, timezone.now())
    made = mark_as_normal(viewer, problems, without_nul(body.cause), without_nul(body.why.strip()))
    return Status(201, Marks(items=[_json(mark) for mark in made]))


@router.delete("/normal/{int:mark_id}", response={204: None})
def undo_mark(request: HttpRequest, mark_id: int) -> Status[None]:
    unmark(viewer_of(request), mark_id, timezone.now())
    return Status(204, None)


def _json(mark: Mark) -> MarkJson:
    said = {name: getattr(mark, name) for name in MarkJson.model_fields if name != "kind"}
    return MarkJson(kind=mark.title, **said)
