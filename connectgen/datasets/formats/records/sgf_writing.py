"""Writing SGF: an FF[4] collection, with a record for each game. `sgf_files` reads it.

A record is a row of *tokens*, such as `(`, `;`, `SZ[9]` and `B[cd]`. A line breaks between two of
them where it would grow too long, as in the files that sgfmill writes. Python spells the tokens of
each record's first node, the *root*, and a kernel adds the moves and lays out the lines.
"""

import math
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from sgfmill import sgf_grammar

from connectgen.core.batch import (
    FORFEIT,
    NO_RESULT,
    RESIGNED,
    TIME,
    UNSAID,
    Array,
    Batch,
    frozen,
    offsets_of,
)
from connectgen.datasets.formats.interface import Block
from connectgen.datasets.formats.text.common import no_ending
from connectgen.games.kit.sgf import COUNTED_AS_IT_STANDS
from connectgen.games.playing.cells import cell_table
from connectgen.games.playing.replay import boards_after, replay
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.scalar import load_word, no_unroll, store_word, unsigned

LINE_WIDTH = 79
# The letter after the + of a result, as in B+R.
_END_LETTERS = {RESIGNED: "R", TIME: "T", FORFEIT: "F"}
_PUNCTUATION = (b"(", b";", b")", b"\n")  # the first tokens, with the numbers below
_OPEN, _NODE, _CLOSE, _END_LINE = range(len(_PUNCTUATION))
_FIRST_MOVE = len(_PUNCTUATION)
_NEWLINE = ord("\n")

# By a property's name, its token in each game's root. That is empty where a game lacks it.
Properties = dict[str, list[bytes]]

ending = no_ending


class _Tokens(NamedTuple):
    """A batch's tokens: the punctuation, Black's moves by cell, White's, and then each root's."""

    letters: Array  # of them all, end to end, with eight bytes to spare
    starts: Array  # by token, its offset in `letters`
    moves_a_side: int
    tokens_a_root: int


def encode(batch: Batch, rules: Rules, first: bool) -> Block:
    """Write each game as a record, with any set-up stones in its root. The games must be valid."""
    batch = _with_ends(rules, batch)
    points = [rules.sgf_point(cell) for cell in range(rules.cells + 1)]
    moves = [f"{side}[{point}]".encode() for side in "BW" for point in points]
    properties = {
        "GN": [b"GN[%d]" % number for number in batch.game_id.tolist()],
        **_rules_properties(rules, batch),
        **_outcome_properties(batch),
        **_setup_properties(rules, batch, points),
    }
    names = sorted(properties, key=lambda name: (name != "FF", name))  # some programs need FF first
    roots = zip(*(properties[name] for name in names), strict=True)
    spelled = [*_PUNCTUATION, *moves, *chain.from_iterable(roots)]
    tokens = _Tokens(
        letters=np.frombuffer(b"".join(spelled) + bytes(8), np.uint8),
        starts=offsets_of(np.fromiter(map(len, spelled), np.int32)),
        moves_a_side=len(points),
        tokens_a_root=len(names),
    )

    # There is room for a line break before every token.
    root_bytes = len(tokens.letters) + len(spelled) + 2 * len(_PUNCTUATION) * len(batch)
    bytes_a_move = len("\n;\n") + max(map(len, moves))
    text = np.empty(root_bytes + bytes_a_move * len(batch.moves), np.uint8)
    cells = cell_table(rules).take(batch.moves)
    size = _lay_out(tokens, cells, frozen(batch.offsets), batch.setup_plies.astype(np.int64), text)
    return Block(text[:size])


def _with_ends(rules: Rules, batch: Batch) -> Batch:
    """Add the ends and the margins to games that lack them, as those from text formats do."""
    unsaid = batch.end == UNSAID
    if batch.imported or not unsaid.any():
        return batch
    played = replay(rules, batch)
    played_end = np.where(played.end, played.end, RESIGNED)  # if it stopped early
    end = np.where(unsaid, played_end, batch.end)
    margin = np.where(unsaid, rules.recount(played.margin, batch), batch.margin)
    return replace(batch, end=end, margin=margin)


def _token(name: str, text: str | None) -> bytes:
    """Spell a property with one value. With no text, the token is empty."""
    if not text:
        return b""
    return b"%b[%b]" % (name.encode(), sgf_grammar.escape_text(text.encode(errors="replace")))


def _rules_properties(rules: Rules, batch: Batch) -> Properties:
    """Return the properties that say each game's rules. Games that share them are spelled once."""
    openings = np.where(batch.opening_plies > batch.setup_plies, batch.opening_plies, 0)
    options = [batch.option(name, default).tolist() for name, default in rules.varying.items()]
    kinds = list(zip(batch.on_record.tolist(), openings.tolist(), *options, strict=True))
    a_row_of = {kind: row for row, kind in enumerate(kinds)}
    tokens_of = {}
    for kind, row in a_row_of.items():
        is_on_record, opening = kind[:2]
        texts = _rules_texts(rules.for_game(batch, row), is_on_record, opening)
        tokens_of[kind] = {name: _token(name, text) for name, text in texts.items()}
    by_game = [tokens_of[kind] for kind in kinds]
    names = set(chain.from_iterable(tokens_of.values()))
    return {name: [tokens.get(name, b"") for tokens in by_game] for name in names}


def _rules_texts(rules: Rules, is_on_record: bool, opening: int) -> dict[str, str]:
    """Return what a root says of the rules, by property.

    What SGF has no property for goes in the game comment, GC, where our readers look for it.
    """
    is_counted_here = rules.has_margin and not is_on_record
    comment = [str(rules)]
    if is_counted_here:
        comment.append(COUNTED_AS_IT_STANDS)
    if opening:
        comment.append(f"{opening} opening plies")
    return {
        "FF": "4",
        "CA": "UTF-8",
        "GM": str(rules.sgf_game),
        "SZ": str(rules.rows) if rules.columns == rules.rows else f"{rules.columns}:{rules.rows}",
        **rules.sgf_properties(is_counted_here),
        "GC": "; ".join(comment),
    }


def _outcome_properties(batch: Batch) -> Properties:
    """Return the properties that say who played each game, and how it ended."""
    unnamed = None if batch.imported else "?"
    token = cache(_token)  # the same few values come again and again
    black = [batch.players[code] or unnamed for code in batch.player_x.tolist()]
    white = [batch.players[code] or unnamed for code in batch.player_o.tolist()]
    results = map(_result, batch.result.tolist(), batch.end.tolist(), batch.margin.tolist())
    return {
        "PB": [token("PB", name) for name in black],
        "PW": [token("PW", name) for name in white],
        "RE": [token("RE", result) for result in results],
    }


def _result(result: int, end: int, margin: float) -> str | None:
    """Return the value of the RE property, such as B+R or W+6.5, or None for no result."""
    if result == NO_RESULT:
        return None
    if result == 0:
        return "0"
    lead = "" if math.isnan(margin) else f"{abs(margin):g}"
    return ("B+" if result > 0 else "W+") + _END_LETTERS.get(end, lead)


def _setup_properties(rules: Rules, batch: Batch, points: list[str]) -> Properties:
    """Return the properties that list each game's set-up stones, if any game has them."""
    if not batch.setup_plies.any():
        return {}
    boards = boards_after(rules, batch, batch.setup_plies)
    properties = {}
    for name, stone in (("AB", 1), ("AW", -1)):
        tokens = [b""] * len(batch)
        for row in np.flatnonzero((boards == stone).any(axis=1)).tolist():
            values = [f"[{points[cell]}]" for cell in np.flatnonzero(boards[row] == stone).tolist()]
            tokens[row] = "".join([name, *values]).encode()
        properties[name] = tokens
    return properties


@kernel
def _lay_out(tokens: _Tokens, cells: Array, offsets: Array, setups: Array, text: Array) -> int:
    """Write every record into `text`, without its set-up plies. Return the bytes written."""
    first_root = _FIRST_MOVE + 2 * tokens.moves_a_side
    at = 0
    for game in range(len(setups)):
        at, line_start = _put(tokens, _OPEN, text, at, at)
        at, line_start = _put(tokens, _NODE, text, at, line_start)
        root = first_root + game * tokens.tokens_a_root
        for token in range(root, root + tokens.tokens_a_root):
            at, line_start = _put(tokens, token, text, at, line_start)
        for ply in range(setups[game], offsets[game + 1] - offsets[game]):
            cell = cells[unsigned(offsets[game] + ply)]
            move = _FIRST_MOVE + (ply & 1) * tokens.moves_a_side + cell
            at, line_start = _put(tokens, _NODE, text, at, line_start)
            at, line_start = _put(tokens, move, text, at, line_start)
        at, line_start = _put(tokens, _CLOSE, text, at, line_start)
        at, line_start = _put(tokens, _END_LINE, text, at, line_start)
    return at


@inlined
def _put(tokens: _Tokens, token: int, text: Array, at: int, line_start: int) -> tuple[int, int]:
    """Write a token at an offset, or on a new line if it would not fit on this one.

    Return the offset after it, and that at which its line starts.
    """
    start = tokens.starts[unsigned(token)]
    length = tokens.starts[unsigned(token + 1)] - start
    if length and at - line_start + length > LINE_WIDTH:
        text[unsigned(at)] = _NEWLINE
        at += 1
        line_start = at
    done = 0
    while done < length:  # what goes past the token's end is covered by the next
        store_word(text, at + done, load_word(tokens.letters, start + done))
        no_unroll()
        done += 8
    return at + length, line_start
