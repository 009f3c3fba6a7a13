"""The generic rules, on operators that have no profile and none of Argo CD's labelled cases.

Each file of survey/ lists, by kind, entries of `label: status`. An entry may add a `spec` and
fields of the metadata. `misjudged` records a verdict that is known to differ from the label, so
that a change for better or worse shows. docs/verdicts.md says how the entries were written.
"""

from pathlib import Path

import pytest

from resources.reading.jsonpath import compile_path
from resources.reading.profiles import Profile
from resources.reading.verdicts import judge
from tests.support.statuses import read_survey

ROUNDS = {
    path.stem: read_survey(path) for path in sorted(Path(__file__).parent.glob("survey/*.yaml"))
}


@pytest.mark.parametrize("rows", ROUNDS.values(), ids=ROUNDS)
def test_statuses_keep_their_verdicts(rows):
    found = {name: judge(manifest, None, Profile()).verdict for name, _, manifest, _ in rows}
    assert found == {name: verdict for name, _, _, verdict in rows}


@pytest.mark.parametrize("rows", ROUNDS.values(), ids=ROUNDS)
def test_degraded_object_always_reaches_triage_with_a_real_field(rows):
    degraded = [(name, manifest) for name, label, manifest, _ in rows if label == "degraded"]
    assert degraded
    for name, manifest in degraded:
        found = judge(manifest, None, Profile())
        assert found.verdict in ("degraded", "progressing", "unknown"), name
        assert compile_path(found.field).values(manifest), name
