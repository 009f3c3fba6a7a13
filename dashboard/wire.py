"""What the API's JSON and an audit link's bundle have in common.

Pages, the API and links all show the dataclasses that queries return. Where the JSON has the same
fields as a dataclass, a model holds that dataclass itself, and otherwise it is `converted`.
"""

from collections.abc import Hashable
from dataclasses import fields
from datetime import datetime
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from resources.reading.verdicts import Verdict

T = TypeVar("T")


class Json(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True
    )


class RowFields(Json):
    """The fields of a `Row` that both formats have."""

    cluster: str
    crd: str
    namespace: str | None
    name: str
    uid: str
    resource_version: str
    created_at: datetime | None
    deleted_at: datetime | None
    verdict: Verdict
    reason: str
    message: str
    field: str
    since: datetime
    since_exact: bool
    deadline: datetime | None
    last_known: bool
    unattended: bool = False


def converted(to: type[T], source: object, **given: Any) -> T:
    """A model or a dataclass. Fields that are not given come from the source's of the same name."""
    names = _names(cast(Hashable, to))
    values = {name: getattr(source, name) for name in names if name not in given} | given
    if issubclass(to, BaseModel):
        return to.model_validate(values, from_attributes=True, by_alias=False, by_name=True)
    return to(**values)


@cache
def _names(of: Any) -> list[str]:
    return list(of.model_fields) if issubclass(of, BaseModel) else [f.name for f in fields(of)]
