from datetime import UTC, datetime

import pytest

from resources.reading.conditions import find_conditions
from resources.reading.profiles import Profile
from tests.support.statuses import condition, thing


def test_conditions_are_found_at_any_depth_outermost_first():
    status = {
        "checks": {"probes": [{}, {"conditions": ["ProbeSynced=True"]}]},
        "eu.example": {"conditions": ["Ready=False"]},
        "conditions": ["Ready=True", "not a condition", {"status": "True"}],
    }
    assert [(each.path, each.type) for each in find_conditions(thing(status), Profile())] == [
        (".status.conditions", "Ready"),
        (".status.eu\\.example.conditions", "Ready"),
        (".status.checks.probes[1].conditions", "ProbeSynced"),
    ]


def test_map_of_conditions_and_boolean_statuses_read_like_a_list():
    ready = {"status": False, "reason": "Broken", "lastTransitionTime": "2026-01-02T00:00:00Z"}
    status = {"conditions": {"Ready": ready, "Synced": True}}
    first, second = find_conditions(thing(status), Profile())
    assert (first.type, first.status, first.reason) == ("Ready", "False", "Broken")
    assert (first.changed_at, first.fields) == (datetime(2026, 1, 2, tzinfo=UTC), ready)
    assert (second.type, second.status) == ("Synced", "True")


@pytest.mark.parametrize(
    ("text", "tone"),
    [
        ("Established=True InitialNamesAccepted", "good"),
        ("Established=False Installing", "busy"),
        ("Established=False NotAccepted", "bad"),
        ("NamesAccepted=True NoConflicts", "good"),
        ("NamesAccepted=False PluralConflict", "bad"),
        ("NonStructuralSchema=True Violations", "bad"),
        ("Terminating=True InstanceDeletionInProgress", "busy"),
        ("Terminating=False InstanceDeletionCompleted", "neutral"),
        ("KubernetesAPIApprovalPolicyConformant=True ApprovedAnnotation", "good"),
        ("Degraded=True", "bad"),
        ("Degraded=False", "good"),
        ("Ready=Unknown", "busy"),
        ("Progressing=True NewReplicaSetAvailable", "good"),
        ("Active=False ScalerNotActive", "neutral"),
        ("Paused=True", "neutral"),
        ("Zork=False", "neutral"),
    ],
)
def test_tone_follows_meaning(text, tone):
    (found,) = find_conditions(thing({"conditions": [text]}), Profile())
    assert found.tone == tone


def test_older_generation_is_marked_except_on_bookkeeping():
    conditions = [
        condition("Ready=True", observedGeneration=1),
        condition("Synced=True", observedGeneration=2),
        condition("Healthy=True"),
        condition("Noted=True", observedGeneration=1),
    ]
    profile = Profile(conditions={"Noted": "ignored"})
    found = find_conditions(thing({"conditions": conditions}, generation=2), profile)
    assert [each.type for each in found if each.outdated] == ["Ready"]
