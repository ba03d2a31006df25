"""Reading the SGF records that connectgen wrote, hundreds at a time, with no Python for a move.

Such records come by the million, and differ in little but their moves. So the game's own reader is
asked only about each distinct first node, or *root*, and a kernel translates the moves.

This is only a shortcut. Any record that is not *plain* is left to the game's reader: one with
set-up stones or comments, say, or with a move out of turn. Either way gives the same game.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import CAP, COUNTED, PASSES, Array
from connectgen.core.errors import UsageError
from connectgen.datasets.formats.text.common import MAX_WORD_BYTES, put_word, word
from connectgen.games.kit.sgf import COUNTED_AS_IT_STANDS, VALUE, opening_plies, root_of, text_of
from connectgen.games.playing.cells import name_table
from connectgen.games.playing.cutting import trie_of
from connectgen.games.registry import make_rules
from connectgen.games.spec import Rules
from connectgen.games.transcripts import Claims, NoGame, Transcripts
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.scalar import unsigned

# A record as `sgf_writing` has it. Its groups are the root, before and after the game's number, and
# the moves, up to the first ) if that follows a ].
_RECORD = re.compile(
    rb"\s*+(\(;FF\[4\]CA\[UTF-8\]\s*+GC" + VALUE + rb"\s*+GM\[\d++\])"
    rb"\s*+GN\[\d++\]"
    rb"((?:\s*+(?:KM|PB|PW|RE|RU|SZ)" + VALUE + rb"){1,6}+)"
    rb"\s*+(;[^)]{1,50000}+(?:(?<=\])|(?<=\]\n)|(?<=\]\r\n))\))",
    re.DOTALL,
)
_OPEN, _CLOSE, _NODE, _BLACK, _WHITE, _VALUE, _END_VALUE = b"();BW[]"
_BACKSLASH, _NEWLINE, _RETURN = b"\\\n\r"
_NOT_PLAIN = 0  # in place of a record's number of plies

Record = re.Match[bytes]


class _Root(NamedTuple):
    """What a root says of its game, as the game's reader understands it."""

    rules: Rules
    stated: tuple[tuple[str, Any], ...]  # the options by which the record gives those rules
    claims_stand: bool
    names: tuple[str | None, str | None]  # of X and O
    result: int
    end: int
    margin: float
    opening: int
    is_counted_here: bool  # its result is our own count of the last position


class _Points(NamedTuple):
    """Tables that translate a game's moves, from SGF to our notation."""

    trie: Array  # of SGF's names, as `trie_of` makes it
    cell_at: Array
    words: Array  # by cell, its name and a space, for `put_word`
    pass_cell: int


class _Lines(NamedTuple):
    """Records' moves, translated to a line for each."""

    text: Array
    starts: Array  # where each line begins, and where the last ends
    plies: Array  # by record, or _NOT_PLAIN
    passed_out: Array  # by record, whether it ends with two passes


def records_at(text: bytes, at: int) -> list[Record]:
    """Return the whole records that look like ours, as many as follow one another from `at`."""
    records = []
    while found := _RECORD.match(text, at):
        # With either of these, that ) may not be the record's end. The pattern could refuse them,
        # but would take three times as long.
        moves = found[3]
        if _OPEN in moves or _BACKSLASH in moves:
            break
        records.append(found)
        at = found.end()
    return records


def read(game: Rules, records: Sequence[Record], first: int) -> Iterator[Transcripts | int]:
    """Yield the games of plain records, many at a time, and the index of every other record.

    They come in their order. `first` is the first record's number in its file.
    """
    texts = [record[1] + record[2] for record in records]
    root_by_text = {text: _read_root(game, text) for text in set(texts)}
    roots = [root_by_text[text] for text in texts]
    stop = 0
    for _, same_rules in groupby(roots, key=lambda root: root and root.stated):
        known = list(same_rules)
        start = stop
        stop += len(known)
        if known[0] is None:
            yield from range(start, stop)
            continue
        for each in _read_alike(list(filter(None, known)), records[start:stop], first + start):
            yield start + each if isinstance(each, int) else each


@lru_cache(maxsize=4096)
def _read_root(game: Rules, text: bytes) -> _Root | None:
    """Give the game's reader a root with one move after it. Return None unless it is plain."""
    record = text + b";B[%b])" % game.sgf_point(0).encode()
    try:
        stated = game.glance_at_sgf(record).options
        rules = make_rules(game.game, **stated)
        whole = next(game.record_reader("sgf")(record, None))
    except (NoGame, UsageError):
        return None
    comment = text_of(root_of(record), "GC")
    is_ours = comment.partition(";")[0] == str(rules) and whole.text == rules.move_name(0).encode()
    has_all_options = all(whole.options.get(name) == stated.get(name) for name in rules.varying)
    names_fit = max(map(len, name_table(rules))) < MAX_WORD_BYTES  # each with a space, in a word
    if whole.remark or not (is_ours and has_all_options and names_fit):
        return None
    claims = whole.claims
    return _Root(
        rules=rules,
        stated=tuple(stated.items()),
        claims_stand=whole.claims_stand,
        names=(claims.names[claims.x[0]], claims.names[claims.o[0]]),
        result=int(claims.result[0]),
        end=int(claims.end[0]),
        margin=float(claims.margin[0]),
        opening=opening_plies(comment) or 0,
        is_counted_here=COUNTED_AS_IT_STANDS in comment and bool(claims.end[0] == COUNTED),
    )


@lru_cache(maxsize=16)
def _points_of(rules: Rules) -> _Points:
    """Build the tables for a game's moves."""
    cells = range(rules.cells + rules.has_pass)
    names = [f"{rules.move_name(cell)} ".encode() for cell in cells]
    trie, cell_at = trie_of({rules.sgf_point(cell).encode(): cell for cell in cells})
    return _Points(trie, cell_at, np.array([word(name) for name in names]), rules.cells)


def _read_alike(
    roots: list[_Root], records: Sequence[Record], first: int
) -> Iterator[Transcripts | int]:
    """Do as `read` does, for records whose roots are plain and state the same rules."""
    moves = np.frombuffer(b"".join([record[3] for record in records]), np.uint8)
    lines = _Lines(
        text=np.empty(2 * len(moves) + 8, np.uint8),  # `;B[]` gives a word at most
        starts=np.zeros(len(records) + 1, np.int64),
        plies=np.empty(len(records), np.int64),
        passed_out=np.empty(len(records), np.bool_),
    )
    _translate(moves, _points_of(roots[0].rules), lines)
    start = 0
    for stop in [*np.flatnonzero(lines.plies == _NOT_PLAIN).tolist(), len(records)]:
        if stop > start:
            yield Transcripts(
                lines.text[lines.starts[start] : lines.starts[stop] - 1].tobytes(),
                _claims(roots[start:stop], lines.plies[start:stop], lines.passed_out[start:stop]),
                unit="record",
                numbers=range(first + start, first + stop),
                options=dict(roots[0].stated),
                claims_stand=roots[0].claims_stand,
            )
        if stop < len(records):
            yield stop
        start = stop + 1


def _claims(roots: list[_Root], plies: Array, passed_out: Array) -> Claims:
    """Return what these roots claim of their games, given how their moves end."""
    names = [name for root in roots for name in root.names]
    code_of = {name: code for code, name in enumerate(dict.fromkeys(names))}
    codes = np.array([code_of[name] for name in names])
    # With the engine's own name for the ending, `verify` checks the count.
    is_counted_here = np.array([root.is_counted_here for root in roots])
    end = np.array([root.end for root in roots])
    end[is_counted_here & (plies >= roots[0].rules.max_plies)] = CAP
    end[is_counted_here & passed_out] = PASSES
    return Claims(
        result=np.array([root.result for root in roots]),
        end=end,
        margin=np.array([root.margin for root in roots]),
        opening=np.minimum([root.opening for root in roots], plies),
        x=codes[0::2],
        o=codes[1::2],
        names=list(code_of),
    )


@kernel
def _translate(moves: Array, points: _Points, lines: _Lines) -> None:
    """Fill `lines` from the moves of some records, each of which ends at its only `)`."""
    at = 0
    size = 0  # of the lines
    for record in range(len(lines.plies)):
        plies = 0
        passes = 0  # in a row
        while moves[unsigned(at)] == _NODE and passes < 2:
            cell, after = _move_at(moves, at, _WHITE if plies & 1 else _BLACK, points)
            if cell < 0:
                break
            size = put_word(lines.text, size, points.words[unsigned(cell)])
            passes = passes + 1 if cell == points.pass_cell else 0
            plies += 1
            at = after
        if moves[at] != _CLOSE:
            plies = _NOT_PLAIN
        while moves[at] != _CLOSE:
            at += 1
        at += 1
        if plies != _NOT_PLAIN:
            size -= 1  # the newline takes the place of the last space
        lines.text[size] = _NEWLINE
        size += 1
        lines.starts[record + 1] = size
        lines.plies[record] = plies
        lines.passed_out[record] = passes == 2


@inlined
def _move_at(moves: Array, at: int, side: int, points: _Points) -> tuple[int, int]:
    """Read a node such as `;B[cd]`. Return its cell, or -1 if it is no such move, and its end."""
    at = _skip_line_ends(moves, at + 1)
    if moves[unsigned(at)] != side or moves[unsigned(at + 1)] != _VALUE:
        return -1, at
    at += 2
    node = 0
    while moves[unsigned(at)] != _END_VALUE:
        node = points.trie[unsigned(node), moves[unsigned(at)]]
        if not node:
            return -1, at
        at += 1
    return points.cell_at[unsigned(node)], _skip_line_ends(moves, at + 1)


@inlined
def _skip_line_ends(moves: Array, at: int) -> int:
    """Return the first offset from `at` on that has no part of a line's end."""
    while moves[unsigned(at)] == _NEWLINE or moves[unsigned(at)] == _RETURN:
        at += 1
    return at
