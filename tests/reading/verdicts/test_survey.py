"""The generic rules alone, on many operators that have none of Argo CD's labelled cases.

survey.yaml lists, by kind, entries of `label: status`. An entry may add a `spec` and fields of the
metadata. `misjudged` records a verdict that is known to differ from the label, so that a change
for better or worse shows.
"""

from pathlib import Path

from resources.reading.jsonpath import compile_path
from resources.reading.profiles import Profile
from resources.reading.verdicts import judge
from tests.support.statuses import read_survey

ROWS = read_survey(Path(__file__).with_name("survey.yaml"))


def test_statuses_keep_their_verdicts():
    found = {name: judge(manifest, None, Profile()).verdict for name, _, manifest, _ in ROWS}
    assert found == {name: verdict for name, _, _, verdict in ROWS}


def test_degraded_object_is_never_green_and_points_at_a_real_field():
    degraded = [(name, manifest) for name, label, manifest, _ in ROWS if label == "degraded"]
    assert degraded
    for name, manifest in degraded:
        found = judge(manifest, None, Profile())
        assert found.verdict in ("degraded", "progressing", "unknown"), name
        assert compile_path(found.field).values(manifest), name
