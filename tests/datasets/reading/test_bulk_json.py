"""The kernel that parses plain JSON entries, against Python's parser and Arrow's."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import connectgen
from connectgen.datasets.formats.text import json_entries

ENTRY = '{"h":[257,0,65535],"o":5,"x":3,"w":false}'
GAMES = st.fixed_dictionaries(
    {
        "h": st.lists(st.integers(0, 65532), max_size=12),
        "o": st.integers(0, 5),
        "x": st.integers(0, 5),
        "w": st.sampled_from([True, False, None]),
    }
)
LAYOUTS = [{"separators": (",", ":")}, {}, {"sort_keys": True}, {"indent": 2}, {"indent": "\t"}]


def outcome(name):
    """The games of a file, or the message that refuses it."""
    try:
        return connectgen.read(name, workers=1).to_pylist()
    except connectgen.DataError as error:
        return str(error)


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
@given(games=st.lists(GAMES, min_size=1, max_size=5))
def test_the_kernel_reads_what_python_writes(monkeypatch, layout, games):
    monkeypatch.setattr(json_entries, "_decode_by_arrow", None)
    Path("g.json").write_text(json.dumps({"games": games}, **layout), newline="\r\n")
    winners = {1: False, -1: True, 0: None}
    read = [
        {"h": row["moves"], "o": row["skill_o"], "x": row["skill_x"], "w": winners[row["result"]]}
        for row in outcome("g.json")
    ]
    assert read == games


@settings(max_examples=400)
@given(
    at=st.integers(1, len(ENTRY) - 1),
    length=st.integers(0, 2),
    insert=st.sampled_from(["", *'0169,.-e :"[]{}\t\x01', '"x":1,', '"h":[],', "null", "00000000"]),
)
def test_an_edited_entry_is_read_or_refused_as_arrow_alone_would(at, length, insert):
    edited = ENTRY[:at] + insert + ENTRY[at + length :]
    Path("g.jsonl").write_text(f"{ENTRY}\n{edited}\n{ENTRY}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_entries, "_parse_plain", lambda text, out: False)
        by_arrow = outcome("g.jsonl")
    assert outcome("g.jsonl") == by_arrow
