"""A kind's page, and its table in the API."""

import pytest

from tests.support.manifests import column, crd

TABLE = "/kinds/widgets.example.test"
SIZE, COLOUR = column("Size", ".spec.size"), column("Colour", ".spec.colour")
BLANK = "blank there, also for filters and sorting."


@pytest.fixture(autouse=True)
def fleet(mirror):
    for cluster in "prod", "staging":
        mirror.install(crd(columns=[SIZE, COLOUR]), cluster)
    for cluster in "case-1", "case-2":
        mirror.install(crd(), cluster)
    mirror.install(crd(columns=[SIZE]), "old")


def test_clusters_that_lack_columns_are_named(admin):
    warnings = admin.api(f"{TABLE}/objects?where=colour=red")["warnings"]

    assert warnings == [
        f"In case-1, case-2, this kind lacks the columns Size, Colour, so they are {BLANK}",
        f"In old, this kind lacks the column Colour, so it is {BLANK}",
    ]
    assert " ".join(warnings) in admin.text(TABLE)


@pytest.mark.parametrize(
    "query", ["cluster=prod&cluster=staging", "cluster=old&column=.spec.shape", "cluster=case-1"]
)
def test_nothing_is_said_where_the_selected_clusters_agree(admin, query):
    assert admin.api(f"{TABLE}/objects?{query}")["warnings"] == []
    assert "lacks the column" not in admin.text(f"{TABLE}?{query}")


def test_a_cluster_that_one_may_not_see_is_not_named(member):
    assert member({"clusters": ["prod"]}).api(f"{TABLE}/objects")["warnings"] == []
