"""Checking sequences of moves against the rules, such as those that a model has written.

A number in a sequence is one of three things. A *cell* is `row * columns + column`, as in training
rows. A *hash* is `(column << 8) | row`, as in tables of games. A *token* is a move's number in
another data set's vocabulary.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, Unpack

import numpy as np
import pyarrow as pa

from connectgen.api.arguments import LINES_AT_ONCE, lines_of, stated_from
from connectgen.api.checking import checked
from connectgen.api.types import GameOptions, Sequences
from connectgen.core.batch import Array, offsets_of
from connectgen.core.errors import UsageError, log
from connectgen.core.rows import PADDING, Rows, join_rows
from connectgen.datasets.reading.datasets import open_datasets
from connectgen.games.playing.cells import OFF_BOARD, cell_table, vocabulary
from connectgen.games.playing.lines import Lines
from connectgen.games.playing.positions import Positions
from connectgen.games.playing.stepping import play_sequences
from connectgen.games.registry import optional_rules
from connectgen.games.spec import Rules

VOCABULARY_PADDING = 0  # a vocabulary numbers its moves from 1


@checked
def replay(
    tokens: Sequences,
    *,
    game: str | None = None,
    vocab: str | None = None,
    **options: Unpack[GameOptions],
) -> Rows:
    """Play sequences of moves, and tell how far each is legal.

    Args:
        tokens: Rows of cells, which may differ in length or be padded with -1. They may also be
            lines of text, or a table of games, or its `moves` column.
        game: The game's name, such as `"othello"`. A table of games knows its own.
        vocab: The rows hold this vocabulary's tokens, padded with 0 or -1: `"othello-gpt"`.
        **options: The game's own options, such as `board=9`. `GameOptions` lists them.

    Returns:
        Arrays with an entry for each row: `plies` (its length), `legal_plies` (the moves before
        the first illegal one), and `done` and `result` as they stand after those.

    Example:
        >>> connectgen.replay([[0, 4, 8], [0, 0]], game="tictactoe")["legal_plies"].tolist()
        [3, 1]
    """
    rules = _rules_for(tokens, game, options)
    rows: Any = list(tokens) if isinstance(tokens, Iterator) else tokens
    if _holds_text(rows):
        return _replay_lines(rules, lines_of(rows))
    return _replay_numbers(rules, rows, vocab)


def _rules_for(tokens: Any, game: str | None, options: Mapping[str, Any]) -> Rules:
    """Return the rules of a table of games, or else those that the caller names."""
    if isinstance(tokens, pa.Table | pa.RecordBatch):
        with open_datasets([tokens], stated_from(game, options)) as (dataset,):
            return dataset.known_rules()
    if rules := optional_rules(game, **options):
        return rules
    raise UsageError('these rows do not name their game: give it, as in game="othello"')


def _holds_text(rows: Any) -> bool:
    """Tell whether the rows are lines of text, by the first of them."""
    with suppress(TypeError, StopIteration):
        return isinstance(next(iter(rows)), str | pa.StringScalar)
    return False


def _replay_lines(rules: Rules, texts: list[str]) -> Rows:
    """Replay lines of text. A word that names no move counts as an illegal ply, and the last."""
    parts = []
    for start in range(0, len(texts), LINES_AT_ONCE):
        some = texts[start : start + LINES_AT_ONCE]
        positions = Positions(rules, len(some))
        lines = Lines.of(rules, some, positions)
        parts.append(
            {
                "plies": lines.words + lines.is_cut_short,
                "legal_plies": lines.taken,
                "done": positions.records["end"] > 0,
                "result": positions.records["result"].copy(),
            }
        )
    return join_rows(parts)


def _replay_numbers(rules: Rules, rows: Any, vocab: str | None) -> Rows:
    """Replay rows of cells, of a vocabulary's tokens, or of the hashes in a table of games."""
    is_games = isinstance(rows, pa.Table | pa.RecordBatch)
    flat = _flattened(rows["moves"] if is_games else rows)
    plies = _unpadded_lengths(flat, vocab)

    # Numbers are taken for hashes only if they come from a table of games, or its `moves` column.
    unhashed = cell_table(rules).take(flat.values, mode="clip").astype(np.int64)
    could_be_hashes = not vocab and bool((unhashed != OFF_BOARD).all())
    if is_games or (flat.from_table and could_be_hashes):
        cells = unhashed
    elif vocab:
        # `clip` sends the padding to the first entry, and a token that is too large to the last.
        cell_of_token = np.array([OFF_BOARD, *vocabulary(rules, vocab), OFF_BOARD])
        cells = cell_of_token.take(flat.values, mode="clip")
    else:
        cells = flat.values
    if could_be_hashes and (cells > rules.cells).any():
        raise UsageError(
            "these rows hold hashes, and replay takes cells: give it the table of games, "
            "or the rows of connectgen.tokens"
        )

    played, taken, _ = play_sequences(rules, cells, flat.offsets, passes_implied=bool(vocab))
    if plies.any() and not taken.any():
        log.warning(
            "every row fails at its first move, as cells of %s: check game= and its options, "
            "vocab=, and that the rows hold cells and not hashes",
            rules,
        )
    return {"plies": plies, "legal_plies": taken, "done": played.end > 0, "result": played.result}


class _Flat(NamedTuple):
    """Rows of numbers, end to end."""

    values: Array
    offsets: Array  # where each row starts, and where the last ends
    from_table: bool  # they were a column of the type that a table's `moves` has


def _flattened(rows: Any) -> _Flat:
    """Join the rows of a list, of an array with two axes, or of an Arrow column of lists."""
    from_table = False
    if getattr(rows, "ndim", 1) == 1:
        with suppress(pa.ArrowException):
            if hasattr(rows, "__arrow_c_stream__"):
                rows = pa.chunked_array(rows)
            elif hasattr(rows, "iloc"):  # a Series from before pandas 3
                rows = pa.array(rows)
    if isinstance(rows, pa.Array | pa.ChunkedArray):
        from_table = getattr(rows.type, "value_type", None) == pa.uint16()
        rows = rows.to_numpy(zero_copy_only=False)
    with suppress(TypeError, ValueError):
        if getattr(rows, "ndim", 0) == 2:
            values = np.asarray(rows).ravel()
            lengths = np.full(len(rows), rows.shape[1])
        else:
            lengths = np.array([len(row) for row in rows], np.int64)
            filled = [row for row in rows if len(row)]  # numpy takes an empty list for floats
            values = np.concatenate([np.empty(0, np.int64), *filled])
        if np.issubdtype(values.dtype, np.integer):
            return _Flat(values.astype(np.int64), offsets_of(lengths), from_table)
    raise UsageError(
        "tokens must be rows of whole numbers: a list of lists, or an array with two axes"
    )


def _unpadded_lengths(flat: _Flat, vocab: str | None) -> Array:
    """Return each row's length, up to its first padding."""
    is_padding = flat.values == PADDING
    if vocab:
        is_padding |= flat.values == VOCABULARY_PADDING
    stops = np.append(np.flatnonzero(is_padding), len(flat.values))
    starts = flat.offsets[:-1]
    next_stops = stops[np.searchsorted(stops, starts)]
    lengths: Array = np.minimum(next_stops, flat.offsets[1:]) - starts
    return lengths
