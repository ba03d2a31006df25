"""The compact CSV, in which each game is a record such as `53:257,256,0;`.

A record's head is O's skill, X's skill, and `:` for a win or `!` for a draw. Then come the moves'
hashes, and a semicolon. In a win, an odd number of values means that X won. Where the count would
name the wrong winner, FILLER is added after the moves.

The reader also takes what spreadsheets and editors make of this: blanks, quotes, line ends, and
tabs or semicolons between the moves.
"""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from connectgen.core.batch import NO_HASH, Array, Batch
from connectgen.core.errors import Argument, DataError
from connectgen.datasets.formats.interface import (
    MAX_PLIES,
    MAX_RECORD_BYTES,
    MAX_SKILL,
    Block,
    Damage,
    Input,
    Piece,
    Source,
)
from connectgen.datasets.formats.text.common import (
    Columns,
    blocks,
    hash_words,
    no_ending,
    note,
    number_at,
    put_moves,
    put_word,
    room_for,
)
from connectgen.games.playing.replay import replay
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.scalar import unsigned

FILLER = 65534  # no move has this hash
ZERO, COMMA, COLON, BANG, SEMICOLON, QUOTE, SPACE, TAB, CR, LF = b'0,:!;" \t\r\n'

ending = no_ending


def encode(batch: Batch, rules: Rules | None, first: bool) -> Block:
    """Encode a batch as records, with nothing between them."""
    text = np.empty(room_for(batch, bytes_a_game=10), np.uint8)
    return Block(text[: _encode(Columns.of(batch), hash_words(), text)])


@kernel
def _encode(columns: Columns, words: Array, text: Array) -> int:
    """Write a record for each game into `text`, given `hash_words`. Return the bytes written."""
    moves, offsets, result, skill_x, skill_o = columns
    at = 0
    for game in range(len(result)):
        played = moves[offsets[game] : offsets[game + 1]]
        o_digit = ZERO + skill_o[game]  # it is faster to read both before writing either
        x_digit = ZERO + skill_x[game]
        text[at] = o_digit
        text[at + 1] = x_digit
        text[at + 2] = COLON if result[game] else BANG
        at = put_moves(text, at + 3, played, words)
        if result[game] and (result[game] > 0) != (len(played) & 1):  # the count would mislead
            if len(played):
                text[at] = COMMA
                at += 1
            at = put_word(text, at, words[FILLER]) - 1  # without its own comma
        text[at] = SEMICOLON
        at += 1
    return at


# A first record with a damaged head must not be skipped as a title, so lists of numbers count.
_DATA = re.compile(
    rb'[\s",;]*\d\d\s*[:!]'  # a head
    rb"|.{0,40}?\d+ *, *\d+ *, *\d+ *[,;]"  # or three numbers
)
_OTHER_SEPARATOR = re.compile(
    rb'(?<=[\d"])[;\t]'  # a semicolon or a tab after a number,
    rb'(?="?\d+(?![\d ]*[:!]))'  # and before a number that is no record's head
)

# How `_parse` ends. The last record is UNTERMINATED if it lacks only its `;`, and TRUNCATED if the
# text stops where more must follow.
COMPLETE, UNTERMINATED, TRUNCATED, BAD_HEAD, BAD_MOVE, TOO_LONG = range(6)
_CAUSES = {
    BAD_HEAD: "a record must begin with two skill digits (0 to 5) and : or !",
    BAD_MOVE: "expected moves, as numbers with commas between them and ; after the last",
    TOO_LONG: f"the record is over the limit of {MAX_PLIES:,} moves",
}


def read(source: Input) -> Source:
    """Open a file of records."""
    return Source(source.name, source.manifest, source.recorded_rules, partial(_pieces, source))


def _pieces(source: Input) -> Iterator[Piece]:
    """Cut a file into pieces of whole records. The `rest` of each block goes with the next."""
    rest = b""
    start = 0
    has_commas = False
    for offset, block in blocks(source, _DATA):
        text = rest + block
        start = offset - len(rest)
        has_commas = has_commas or b"," in block
        # Cut after a record's `;`. In a file with no commas, `;` may divide the moves instead, so
        # cut before a record's head there: the two digits in front of its `:` or `!`.
        if has_commas and b";" in text:
            cut = text.rfind(b";") + 1
        else:
            mark = text.rfind(b":" if b":" in text else b"!")
            cut = max(mark - 2, 0)
        rest = text[cut:]
        if len(rest) > MAX_RECORD_BYTES:
            raise DataError(
                f"{source.name}: the record at byte {start + cut} is over the limit of "
                f"{MAX_RECORD_BYTES >> 20} MB"
            )
        whole = memoryview(text)[:cut] if has_commas else _with_commas(text[:cut])
        yield Piece(partial(_decode, source, whole, start, last=False))
        start += cut
    if not has_commas:
        rest = _with_commas(rest)
    yield Piece(partial(_decode, source, rest, start, last=True))


def _with_commas(text: bytes) -> bytes:
    """Put commas between the moves, where a spreadsheet has saved tabs or semicolons."""
    return _OTHER_SEPARATOR.sub(b",", text)


def _decode(source: Input, block: bytes | memoryview, start: int, last: bool) -> Batch:
    """Parse the records in a block, which begins at byte `start` and may be its file's `last`."""
    size = len(block)
    text = np.empty(size + 8, np.uint8)
    text[:size] = np.frombuffer(block, np.uint8)
    text[size:] = 0
    most_games = size // 4 + 2  # the shortest record is `00!;`
    most_moves = size // 2 + 1  # the shortest move is `0,`
    out = Columns.blank(most_games, most_moves)
    games, status, at = _parse(text, size, out)
    if status == TRUNCATED:
        raise Damage(games, f"the file ends inside this game, at byte {start + at}")
    if status in _CAUSES:
        found = bytes(block[at : at + 12])
        raise Damage(games, f"{_CAUSES[status]}, but byte {start + at} begins {found!r}")
    batch = out.to_batch(games)
    if status == UNTERMINATED and last:
        _check_last_game(source, batch, start + size)
    return batch


def _check_last_game(source: Input, batch: Batch, size: int) -> None:
    """Refuse a last record without its `;`, unless a replay shows that its game is over."""
    rules = source.recorded_rules or source.rules
    if rules is None:
        doubt = "the last record has no ';' and may be cut short: give "
        note(source, doubt, Argument("game"), " to check it")
        return
    last = batch.section(len(batch) - 1, len(batch))
    if not replay(rules, last).end[0]:
        cause = f"the file ends inside this game, at byte {size}: it has no ';' and is unfinished"
        raise Damage(len(batch) - 1, cause)


@inlined
def _is_blank(byte: int) -> bool:
    """Return whether a byte means nothing in a record: white space, or a quote."""
    return byte == SPACE or byte == LF or byte == CR or byte == TAB or byte == QUOTE


@inlined
def _skip_blanks(text: Array, at: int) -> tuple[int, bool]:
    """Return the next offset that is not blank, and whether a line ended on the way."""
    line_ended = False
    while _is_blank(text[unsigned(at)]):
        line_ended |= text[unsigned(at)] == LF or text[unsigned(at)] == CR
        at += 1
    return at, line_ended


@kernel
def _parse(text: Array, size: int, out: Columns) -> tuple[int, int, int]:
    """Parse `size` bytes of records into `out`. Eight zeros must follow them in `text`.

    Return the number of whole games, how the parse ended, and the offset at which it did.
    """
    at = 0
    games = 0
    count = 0  # of moves, in all games
    out.offsets[0] = 0
    while True:
        # The head: two skills, and the mark of a win or a draw.
        while _is_blank(text[at]) or text[at] == COMMA or text[at] == SEMICOLON:
            at += 1
        if at == size:
            return games, COMPLETE, at
        skill_o = text[at] - ZERO
        skill_x = text[at + 1] - ZERO
        mark, _ = _skip_blanks(text, at + 2)
        if mark >= size and 0 <= skill_o <= MAX_SKILL:
            return games, TRUNCATED, size
        drawn = text[mark] == BANG
        has_skills = 0 <= skill_o <= MAX_SKILL and 0 <= skill_x <= MAX_SKILL
        if not (has_skills and (drawn or text[mark] == COLON)):
            return games, BAD_HEAD, at

        # The moves. Only a record that has none may go straight to its `;`.
        first = count
        line_ended = False
        at, _ = _skip_blanks(text, mark + 1)
        while count > first or text[at] != SEMICOLON:
            value, length = number_at(text, at)
            if length == 0:
                if not _is_blank(text[at]):
                    return games, TRUNCATED if at == size else BAD_MOVE, at
                at += 1
                continue
            while length == 8 and ZERO <= text[at + length] <= ZERO + 9:  # far too long a number
                at += 1
                value = NO_HASH
            out.moves[unsigned(count)] = NO_HASH if value >> 16 else value  # a hash has 16 bits
            count += 1
            at += length
            if text[unsigned(at)] != COMMA:
                at, line_ended = _skip_blanks(text, at)
                if text[at] != COMMA:
                    break
            at += 1

        # The end: a `;`, a `!` that marks a draw, the end of a line or the end of the text.
        closer = text[at]
        if not (closer == SEMICOLON or closer == BANG or at == size or line_ended):
            return games, BAD_MOVE, at
        if count - first > MAX_PLIES:
            return games, TOO_LONG, mark
        winner = 1 if (count - first) & 1 else -1
        out.result[games] = 0 if drawn or closer == BANG else winner
        out.skill_x[games] = skill_x
        out.skill_o[games] = skill_o
        if count > first and out.moves[count - 1] == FILLER:
            count -= 1
        games += 1
        out.offsets[games] = count
        if at == size:
            return games, UNTERMINATED, at
        if closer == BANG:
            at += 1
