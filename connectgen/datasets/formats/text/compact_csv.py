"""The compact CSV: `53:257,256,0;` is O's skill, X's skill, `:` won or `!` drawn, and the moves.

In a win, an odd number of values means that X won. FILLER corrects the count where it would not.
"""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from connectgen.core.batch import NO_HASH, Array, Batch
from connectgen.core.errors import DataError
from connectgen.datasets.formats.interface import (
    MAX_PLIES,
    MAX_RECORD_BYTES,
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
    put_moves,
    put_word,
    room_for,
)
from connectgen.games.playing.replay import replay
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.scalar import load_word, plus, shift_down, times, trailing_zeros, unsigned

FILLER = 65534
ZERO, COMMA, COLON, BANG, SEMICOLON, QUOTE, SPACE, TAB, CR, LF = b'0,:!;" \t\r\n'

ending = no_ending


def encode(batch: Batch, rules: Rules | None, first: bool) -> Block:
    text = np.empty(room_for(batch, 10), np.uint8)
    return Block(text[: _encode(Columns.of(batch), hash_words(), text)])


@kernel
def _encode(columns: Columns, words: Array, text: Array) -> int:
    moves, offsets, result, skill_x, skill_o = columns
    at = 0
    for game in range(len(result)):
        played = moves[offsets[game] : offsets[game + 1]]
        text[at], text[at + 1] = ZERO + skill_o[game], ZERO + skill_x[game]
        text[at + 2] = COLON if result[game] else BANG
        at = put_moves(text, at + 3, played, words)
        if result[game] and (result[game] > 0) != len(played) & 1:
            text[at] = COMMA
            at = put_word(text, at + (len(played) > 0), words[FILLER]) - 1
        text[at] = SEMICOLON
        at += 1
    return at


# A first record with a damaged head must not be skipped as a title, so lists of numbers count.
_DATA = re.compile(rb'[\s",;]*\d\d\s*[:!]|.{0,40}?\d+ *, *\d+ *, *\d+ *[,;]')

COMPLETE, UNTERMINATED, TRUNCATED, BAD_HEAD, BAD_MOVE, TOO_LONG = range(6)
_CAUSES = {
    BAD_HEAD: "a record must begin with two skill digits (0 to 5) and : or !",
    BAD_MOVE: "expected moves, as numbers with commas between them and ; after the last",
    TOO_LONG: f"the record is over the limit of {MAX_PLIES:,} moves",
}


def read(source: Input) -> Source:
    rules = source.manifest.rules if source.manifest else None
    return Source(source.name, source.manifest, rules, partial(_pieces, source))


def _pieces(source: Input) -> Iterator[Piece]:
    rest = b""
    start = 0
    commas = False
    for offset, block in blocks(source, _DATA):
        text = rest + block
        start = offset - len(rest)
        commas = commas or b"," in block
        # Cut after a record's `;`. In a file with no commas, `;` may divide the moves instead, so
        # cut before a record's head there: the two digits in front of its `:` or `!`.
        head = text.rfind(b":" if b":" in text else b"!")
        cut = commas * (text.rfind(b";") + 1) or max(head - 2, 0)
        rest = text[cut:]
        if len(rest) > MAX_RECORD_BYTES:
            raise DataError(
                f"{source.name}: the record at byte {start + cut} is over the limit of "
                f"{MAX_RECORD_BYTES >> 20} MB"
            )
        whole = memoryview(text)[:cut] if commas else _with_commas(text[:cut])
        yield Piece(partial(_decode, source, whole, start, last=False))
        start += cut
    yield Piece(partial(_decode, source, rest if commas else _with_commas(rest), start, last=True))


def _with_commas(text: bytes) -> bytes:
    """A spreadsheet may have saved tabs or semicolons between the moves."""
    return re.sub(rb'(?<=[\d"])[;\t](?="?\d+(?![\d ]*[:!]))', b",", text)


def _decode(source: Input, block: bytes | memoryview, start: int, last: bool) -> Batch:
    size = len(block)
    text = np.empty(size + 8, np.uint8)
    text[:size] = np.frombuffer(block, np.uint8)
    text[size:] = 0
    most = size // 4 + 2
    kinds = (np.int32, np.int8, np.uint8, np.uint8)
    out = Columns(np.empty(size // 2 + 1, np.uint16), *(np.empty(most, kind) for kind in kinds))
    games, status, at = _parse(text, size, out)
    if status == TRUNCATED:
        raise Damage(games, f"the file ends inside this game, at byte {start + at}")
    if status in _CAUSES:
        found = bytes(block[at : at + 12])
        raise Damage(games, f"{_CAUSES[status]}, but byte {start + at} begins {found!r}")
    moves = out.moves[: out.offsets[games]]
    offsets = out.offsets[: games + 1]
    batch = Batch.bare(moves, offsets, *(column[:games] for column in out[2:]))
    if status == UNTERMINATED and last:
        _vouch_for_last(source, batch, start + size)
    return batch


def _vouch_for_last(source: Input, batch: Batch, size: int) -> None:
    """A last record without its `;` may be whole, or cut short."""
    rules = (source.manifest and source.manifest.rules) or source.rules
    if rules is None:
        note(source, "the last record has no ';' and may be cut short: give --game to check it")
        return
    last = batch.section(len(batch) - 1, len(batch))
    if not replay(rules, last).end[0]:
        cause = f"the file ends inside this game, at byte {size}: it has no ';' and is unfinished"
        raise Damage(len(batch) - 1, cause)


@inlined
def _is_blank(byte: int) -> bool:
    return byte == SPACE or byte == LF or byte == CR or byte == TAB or byte == QUOTE


@inlined
def _skip_blanks(text: Array, at: int) -> tuple[int, bool]:
    """The next offset that is not blank, and whether a line ended on the way."""
    line_ended = False
    while _is_blank(text[unsigned(at)]):
        line_ended |= text[unsigned(at)] == LF or text[unsigned(at)] == CR
        at += 1
    return at, line_ended


@inlined
def _number(text: Array, at: int) -> tuple[int, int]:
    """The value and length of up to eight digits, read as one word with no branch."""
    digits = load_word(text, at) ^ 0x3030_3030_3030_3030
    others = (digits | plus(digits, 0x0606_0606_0606_0606)) & ~0x0F0F_0F0F_0F0F_0F0F
    length = trailing_zeros(others) >> 3
    value = digits << (64 - 8 * length & 63)  # pad with leading zeros, then add up in pairs
    value = plus(times(value, 10), shift_down(value, 8)) & 0x00FF_00FF_00FF_00FF
    value = plus(times(value, 100), value >> 16) & 0x0000_FFFF_0000_FFFF
    return plus(times(value, 10_000), value >> 32) & 0xFFFF_FFFF, length


@kernel
def _parse(text: Array, size: int, out: Columns) -> tuple[int, int, int]:
    """Returns the whole games, a status, and where it stopped. Eight zeros follow the text."""
    at = games = count = out.offsets[0] = 0
    while True:
        while _is_blank(text[at]) or text[at] == COMMA or text[at] == SEMICOLON:
            at += 1
        if at == size:
            return games, COMPLETE, at
        skill_o = text[at] - ZERO
        skill_x = text[at + 1] - ZERO
        mark, _ = _skip_blanks(text, at + 2)
        if mark >= size and 0 <= skill_o <= 5:
            return games, TRUNCATED, size
        drawn = text[mark] == BANG
        if not (0 <= skill_o <= 5 and 0 <= skill_x <= 5 and (drawn or text[mark] == COLON)):
            return games, BAD_HEAD, at

        first = count
        line_ended = False
        at, _ = _skip_blanks(text, mark + 1)
        while count > first or text[at] != SEMICOLON:
            value, length = _number(text, at)
            if length == 0:
                if not _is_blank(text[at]):
                    return games, TRUNCATED if at == size else BAD_MOVE, at
                at += 1
                continue
            while length == 8 and ZERO <= text[at + length] <= ZERO + 9:
                at = at + 1
                value = 1 << 16
            out.moves[unsigned(count)] = NO_HASH if value >> 16 else value
            count += 1
            at += length
            if text[unsigned(at)] != COMMA:
                at, line_ended = _skip_blanks(text, at)
                if text[at] != COMMA:
                    break
            at += 1

        closer = text[at]
        if not (closer == SEMICOLON or closer == BANG or at == size or line_ended):
            return games, BAD_MOVE, at
        if count - first > MAX_PLIES:
            return games, TOO_LONG, mark
        out.result[games] = 0 if drawn or closer == BANG else 2 * (count - first & 1) - 1
        out.skill_x[games] = skill_x
        out.skill_o[games] = skill_o
        count -= count > first and out.moves[count - 1] == FILLER
        games += 1
        out.offsets[games] = count
        if at == size:
            return games, UNTERMINATED, at
        at += closer == BANG
