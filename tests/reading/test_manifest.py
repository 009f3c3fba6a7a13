from hypothesis import given
from hypothesis import strategies as st

from resources.reading.manifest import too_deep

# Among them a text that looks like indentation, and a number that JSON's writer refuses.
LEAVES = st.sampled_from([None, 1, 2**70, "\n" + " " * 40])
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("a"), inner)
)


def depth(value):
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)


@given(VALUES, st.integers(1, 5))
def test_too_deep_counts_maps_and_lists(value, levels):
    assert too_deep([value], levels) == (depth([value]) > levels)
