"""SGF in bulk: the writer against sgfmill's, and the shortcut against each game's own reader."""

import re
from functools import cache
from pathlib import Path

import pytest
from helpers import VARIANTS, cli, play
from hypothesis import given, settings
from hypothesis import strategies as st
from sgfmill import sgf_grammar

import connectgen
from connectgen.datasets.formats.records import own_sgf, sgf_files, sgf_writing

GAMES = ["go", "hex"]
# What is put into a record, and what a property's value is changed to.
INSERTS = [";B[aa]", ";W[a1]", ";B[]", ";W[];B[]", "C[ :) ]", "C[\\])]", "(;W[bb])", "AB[cc]"]
INSERTS += [";W[swap-pieces]", "KM[3]", "SZ[4]", "RE[?]", " ", "\r\n", "]", "[", ")", "\\", ""]
VALUES = ["", "0", "4", "W+R", "B+1.5", "odd", "a (b\\]", "go 5x5", "hex 5x5", "aa", "a1", "tt"]
VALUES += ["go 5x5, komi 7.5, simple ko; 999 opening plies"]


@cache
def written(game, count):
    rules = VARIANTS[game]
    return sgf_writing.encode(play(rules, count, 1, opening=1), rules, True).data.tobytes()


def outcome(**options):
    """The games of g.sgf, or the message that refuses it."""
    try:
        return str(connectgen.read("g.sgf", workers=1, **options).to_pylist())
    except connectgen.ConnectgenError as error:
        return str(error)


def outcome_one_by_one(**options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(own_sgf, "records_at", lambda text, at: [])
        return outcome(**options)


def as_sgfmill_writes(text):
    return b"".join(map(sgf_grammar.serialise_game_tree, sgf_grammar.parse_sgf_collection(text)))


@pytest.mark.parametrize("game", GAMES)
def test_records_are_laid_out_as_sgfmill_lays_them_out(game):
    assert written(game, 300) == as_sgfmill_writes(written(game, 300))


def test_long_names_and_set_up_stones_are_laid_out_as_sgfmill_lays_them_out():
    record = "(;SZ[5]KM[{0}]PB[{1}]AB[aa][bb]AW[ee];W[cc];B[dd])(;SZ[5]PW[{1}\\]];B[cc])"
    Path("in.sgf").write_text("".join(record.format(size % 3, "é" * size) for size in range(50)))
    connectgen.write(connectgen.read("in.sgf", workers=1), "out.sgf", workers=1)
    text = Path("out.sgf").read_bytes()
    assert text.count(b"AB[aa][bb]") == 50
    assert text == as_sgfmill_writes(text)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_our_own_records_give_the_same_games_in_bulk(game, line_end, monkeypatch):
    monkeypatch.setattr(sgf_files, "READ_BYTES", 5000)
    Path("g.sgf").write_bytes(written(game, 300).replace(b"\n", line_end))
    assert outcome() == outcome_one_by_one()


@pytest.mark.parametrize("game", GAMES)
def test_only_the_first_of_our_own_records_is_read_by_itself(game, monkeypatch):
    alone = set()
    glance = sgf_files._glance
    monkeypatch.setattr(sgf_files, "_glance", lambda *both: alone.add(both[1]) or glance(*both))
    Path("g.sgf").write_bytes(written(game, 300))
    assert connectgen.read("g.sgf", workers=1).num_rows == 300
    assert [raw.place for raw in alone] == ["g.sgf"]


@pytest.mark.parametrize("game", GAMES)
@settings(max_examples=80)
@given(data=st.data(), skip_invalid=st.booleans())
def test_an_edited_record_is_read_or_refused_as_its_games_reader_would(game, data, skip_invalid):
    text = written(game, 4).decode()
    second = text.index("(", 1)
    if data.draw(st.booleans()):
        at = data.draw(st.sampled_from([*re.finditer(r"[\];]", text[second:])])).end() + second
        text = text[:at] + data.draw(st.sampled_from(INSERTS)) + text[at:]
    else:
        name = data.draw(st.sampled_from(["GC", "GM", "GN", "PB", "RE", "SZ", "KM|B", "W"]))
        values = re.compile(rf"(?:{name})\[(.*?)\]").finditer(text, second)
        start, stop = data.draw(st.sampled_from([each.span(1) for each in values]))
        text = text[:start] + data.draw(st.sampled_from(VALUES)) + text[stop:]
    Path("g.sgf").write_bytes(text.encode())
    assert outcome(skip_invalid=skip_invalid) == outcome_one_by_one(skip_invalid=skip_invalid)


def test_records_on_another_board_are_counted_one_by_one():
    Path("g.sgf").write_bytes(written("go", 300) + b"(;SZ[9];B[aa])")
    assert "300 on 5x5, 1 on 9x9" in outcome()


def test_one_game_is_shown_though_a_later_record_is_bad():
    Path("g.sgf").write_bytes(written("go", 300) * 10 + b"(;SZ[5];B[aa];B[aa];B[aa])")
    assert "5x5" in cli("show g.sgf --index 3").out
