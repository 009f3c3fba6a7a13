from resources.reading.search import find_match, search_text

MANIFEST = {
    "metadata": {"name": "Web", "resourceVersion": "77", "labels": {"a.io/tier": "Prod"}},
    "spec": {"hosts": ["web", "a\0b"], "port": 80},
}


def test_search_text_holds_each_value_once():
    lines = search_text(MANIFEST, ["Cell", None]).split("\n")
    assert sorted(lines) == ["80", "a.io/tier=prod", "a\ufffdb", "cell", "web"]


def test_a_match_names_its_field():
    assert find_match(MANIFEST, "TIER=p") == (r".metadata.labels.a\.io/tier", "a.io/tier=Prod")
    assert find_match(MANIFEST, "77") is None
