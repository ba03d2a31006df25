"""Cutting SGF files into their records, each as UTF-8, for whichever game's reader.

A record's character set is settled before its end is looked for. In Shift JIS, GBK and Big5, the
second byte of a character may equal a `]` or a backslash.
"""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import BinaryIO, NamedTuple

from connectgen.core.errors import UsageError
from connectgen.datasets.formats.records.archives import RecordFile
from connectgen.datasets.formats.records.importing import Named
from connectgen.games.kit.sgf import VALUE, root_of, text_of
from connectgen.games.spec import Rules
from connectgen.games.transcripts import NoGame, RecordReader, Transcripts, Unreadable


class Raw(NamedTuple):
    """One record's bytes, or else why there are none."""

    place: str
    content: bytes
    fault: NoGame | None = None


Files = Callable[[], Iterator[RecordFile]]


def games_in(files: Files, games: Sequence[Rules], charset: str | None) -> Iterator[Rules]:
    """The game of each record, where it is one of these."""
    for raw in _records(files, charset):
        if number := text_of(root_of(raw.content), "GM"):
            yield from (game for game in games if number == str(game.sgf_game))
        elif not raw.fault:
            head = raw.content[:HEAD_BYTES]
            yield next((game for game in games if re.search(game.sgf_signs(), head)), games[0])


def glances(files: Files, game: Rules, charset: str | None) -> Iterator[Named]:
    """Each record's options, with its bytes in place of its moves, for `parsed`."""
    for raw in _records(files, charset):
        try:
            if raw.fault:
                raise raw.fault
            yield raw.place, game.glance_at_sgf(raw.content)._replace(text=raw.content)
        except NoGame as fault:
            yield raw.place, Transcripts.faulty(fault)


def parsed(read: RecordReader, glance: Transcripts) -> Transcripts:
    try:
        return glance if glance.fault else next(read(glance.text, None))
    except NoGame as fault:
        return Transcripts.faulty(fault)


def _records(files: Files, charset: str | None) -> Iterator[Raw]:
    for file in files():
        count = 0
        try:
            with file.stream() as stream:
                for content in split_records(stream, charset):
                    yield Raw(f"{file.name}, record {count}" if count else file.name, content)
                    count += 1
            if not count and (file.suffix != "sgfs" or file.size > 64):
                raise NoGame("it holds no SGF")  # but KataGo does leave empty .sgfs files
        except NoGame as fault:
            yield Raw(f"{file.name}, record {count}" if count else file.name, b"", fault)


MAX_RECORD_BYTES = 16 << 20
MAX_NESTING = 10_000  # some servers open a variation for every move
MAX_MARKUP = 500_000  # characters outside a record's values, each of which takes Python to parse
READ_BYTES = 256 << 10
HEAD_BYTES = 1 << 16  # in which a record must name its character set
_START = re.compile(rb"\(\s*+;")
_MOVE = re.compile(rb";\s*+[BW]\[[a-z]{0,2}\]")
_CHARSET = re.compile(rb"(?<![A-Z])CA\s*+\[([\w -]{1,30})\]")
# Files that name an old standard use the characters of its successor freely.
_SUCCESSORS = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "cp950",
}
_LEAD_BYTES = {
    "cp932": rb"\x81-\x9f\xe0-\xfc",
    **dict.fromkeys(("gb18030", "cp950", "big5hkscs"), rb"\x81-\xfe"),
}


@lru_cache(maxsize=64)
def codec_named(name: str) -> str | None:
    """None unless it is a character set in which SGF's own punctuation is ASCII."""
    with suppress(LookupError, ValueError):
        if b"(;[\\n]-)".decode(name) == "(;[\\n]-)":
            codec = codecs.lookup(name).name
            return None if "escape" in codec or codec == "idna" else _SUCCESSORS.get(codec, codec)
    return None


def split_records(stream: BinaryIO, charset: str | None) -> Iterator[bytes]:
    """Each `(; ... )`, found by its parentheses alone. Raises NoGame where the rest is lost.

    `charset` serves the records that name none.
    """
    text = stream.read(READ_BYTES)
    at = 0
    if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise NoGame("it is in UTF-16, which SGF does not allow: save it as UTF-8")
    if text.startswith(codecs.BOM_UTF8):
        text = text.removeprefix(codecs.BOM_UTF8)
        charset = "utf-8"
    if re.match(rb"\s*+\(\s*+[A-Z]++\[", text):
        raise NoGame("its syntax is bad: there is no ; after its first (")
    if re.match(rb"\s*+;\s*+[A-Z]++\[", text):  # the Fox server leaves out the first (
        text = b"(" + text
    while True:
        start = _START.search(text, at)
        if _MOVE.search(text, at, start.start() if start else len(text)):
            raise Unreadable("its syntax is bad: there are moves outside any ( and )")
        if start:
            codec = codec_named(_named_charset(text, start.start()) or charset or "") or "utf-8"
            if end := _record_end(text, start.start(), codec):
                yield _decoded(text[start.start() : end], codec)
                at = end
                continue
        rest = text[start.start() :] if start else text[max(at, len(text) - 64) :]
        if len(rest) > MAX_RECORD_BYTES:
            raise Unreadable(f"the record is over the limit of {MAX_RECORD_BYTES >> 20} MB")
        more = stream.read(min(max(READ_BYTES, len(rest)), MAX_RECORD_BYTES + 1 - len(rest)))
        if not more and start:
            raise Unreadable("it is cut short, or its syntax is bad: the file ends inside it")
        if not more:
            return
        text = rest + more
        at = 0


def require_charset(name: str | None) -> None:
    if name is not None and not codec_named(str(name)):
        raise UsageError(f"--encoding takes a name such as utf-8, gbk or shift_jis, not {name!r}")


def _named_charset(text: bytes, start: int) -> str | None:
    following = _START.search(text, start + 1, start + HEAD_BYTES)
    end = following.start() if following else start + HEAD_BYTES
    named = _CHARSET.search(text, start, end)
    return named[1].decode() if named else None


@lru_cache(maxsize=8)
def _to_parenthesis(codec: str) -> re.Pattern[bytes]:
    value = VALUE
    if lead := _LEAD_BYTES.get(codec):
        value = rb"\[(?:[^\\\]%b]++|\\?[%b][\x30-\xfe]?|\\.)*+\]" % (lead, lead)
    return re.compile(rb"(?:[^()\[]++|" + value + rb")*+([()])", re.DOTALL)


def _record_end(text: bytes, at: int, codec: str) -> int | None:
    depth = 0
    pattern = _to_parenthesis(codec)
    for _ in range(MAX_MARKUP):
        if not (found := pattern.match(text, at)):
            return None
        at = found.end()
        depth = depth + (1 if found[1] == b"(" else -1)
        if depth > MAX_NESTING:
            raise Unreadable(f"its variations nest deeper than the limit of {MAX_NESTING:,}")
        if not depth:
            return at
    raise _too_much_markup()


def _decoded(content: bytes, codec: str) -> bytes:
    """Bytes that are no UTF-8 stay as they are, and become escapes once a value is read."""
    record = (
        content if codec == "utf-8" else content.decode(codec, "replace").encode(errors="replace")
    )
    if len(content) > MAX_MARKUP:
        markup = re.sub(VALUE, b"[", record, count=MAX_MARKUP, flags=re.DOTALL)
        if len(markup.translate(None, b" \t\r\n")) > MAX_MARKUP:
            raise _too_much_markup()
    return record


def _too_much_markup() -> NoGame:
    return Unreadable(
        f"the record is over the limit of {MAX_MARKUP:,} characters outside its values"
    )
