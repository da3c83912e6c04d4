import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogloom.engine.document.json_writer import dump_json, patch_json

SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(0, 1)
    | st.just(1.0)
    | st.text('a"\\{},:\n\udcff', max_size=3)
)
KEYS = st.sampled_from(["a", "b", "}", "nodes", "layout", "type"])
VALUES = st.recursive(SCALARS, lambda v: st.lists(v, max_size=2) | st.dictionaries(KEYS, v))
OBJECTS = st.dictionaries(KEYS, VALUES)


@given(OBJECTS, OBJECTS, st.sampled_from([None, 0, 3, "\t"]))
def test_patched_json_round_trips(old, new, indent):
    for original in (json.dumps(old, indent=indent).encode(), dump_json(old)):
        assert json.dumps(json.loads(patch_json(original, new))) == json.dumps(new)


@pytest.mark.parametrize("value", [None, 3, True, "x", [1], {"a": None}])
def test_a_nested_layout_key_accepts_any_value(value):
    document = {"settings": {"a": 1, "layout": value}}
    assert json.loads(patch_json(b'{"settings": {"a": 1}}', document)) == document
