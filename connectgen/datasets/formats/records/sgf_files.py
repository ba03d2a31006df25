"""Cutting SGF files into their records, each as UTF-8, for whichever game's reader.

A record's character set is settled before its end is looked for. In Shift JIS, GBK and Big5, the
second byte of a character may equal a `]` or a backslash.
"""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import BinaryIO, NamedTuple

from connectgen.core.errors import Argument, UsageError
from connectgen.datasets.formats.records import own_sgf
from connectgen.datasets.formats.records.archives import HEAD_BYTES, Files, RecordFile
from connectgen.datasets.formats.records.importing import Named
from connectgen.games.kit.sgf import VALUE, root_of, text_of
from connectgen.games.spec import Rules
from connectgen.games.transcripts import NoGame, RecordReader, Transcripts, Unreadable

MAX_RECORD_BYTES = 16 << 20
MAX_NESTING = 10_000  # some servers open a variation for every move
MAX_MARKUP = 500_000  # characters outside a record's values, each of which takes Python to parse
READ_BYTES = 256 << 10
OVERLAP_BYTES = 64  # kept between reads, since a record's "(;" may lie across two
MAX_EMPTY_BYTES = 64  # an empty file may be this large once it is compressed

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
# By codec, the bytes that begin a character of two, as ranges for a regular expression.
_LEAD_BYTES = {
    "cp932": rb"\x81-\x9f\xe0-\xfc",
    "gb18030": rb"\x81-\xfe",
    "cp950": rb"\x81-\xfe",
    "big5hkscs": rb"\x81-\xfe",
}
_TOO_MUCH_MARKUP = f"the record is over the limit of {MAX_MARKUP:,} characters outside its values"


class Raw(NamedTuple):
    """One record's bytes, or else why there are none."""

    place: str
    content: bytes
    fault: NoGame | None = None


class Run(NamedTuple):
    """Records in a row that look like connectgen's own, and so may be read together."""

    file: str
    first: int  # the number of the first in its file
    records: list[own_sgf.Record]

    def raw(self, index: int) -> Raw:
        """Return one of the records by itself."""
        return Raw(_place(self.file, self.first + index), self.records[index][0].lstrip())


def games_in(
    files: Iterable[RecordFile], games: Sequence[Rules], charset: str | None
) -> Iterator[Rules]:
    """Yield the game of each record, where it is one of these.

    A record with no GM property is told by a game's own signs, and is otherwise of the first game.
    """
    for raw in _one_by_one(_records(files, charset)):
        if number := text_of(root_of(raw.content), "GM"):
            yield from (game for game in games if number == str(game.sgf_game))
        elif not raw.fault:
            head = raw.content[:HEAD_BYTES]
            yield next((game for game in games if re.search(game.sgf_signs(), head)), games[0])


def _one_by_one(found: Iterable[Raw | Run]) -> Iterator[Raw]:
    """Yield each record by itself, also those in runs."""
    for each in found:
        if isinstance(each, Run):
            yield from map(each.raw, range(len(each.records)))
        else:
            yield each


def glances(files: Files, game: Rules, charset: str | None) -> Iterator[Named]:
    """Yield each record's options, from a quick look at its first node.

    Its whole bytes stand in place of its moves, until a worker passes it to `parsed`.
    connectgen's own records are read whole at once, many to a transcript, which has a `unit`.
    """
    for found in _records(files(), charset):
        if isinstance(found, Raw):
            yield _glance(game, found)
            continue
        for each in own_sgf.read(game, found.records, found.first):
            if isinstance(each, Transcripts):
                yield found.file, each
            else:
                yield _glance(game, found.raw(each))


def _glance(game: Rules, raw: Raw) -> Named:
    """Return one record's place, and its options with its bytes."""
    try:
        if raw.fault:
            raise raw.fault
        return raw.place, game.glance_at_sgf(raw.content)._replace(text=raw.content)
    except NoGame as fault:
        return raw.place, Transcripts.faulty(fault)


def parsed(read: RecordReader, glance: Transcripts) -> Transcripts:
    """Read the whole of a record that `glances` yielded, with its game's reader."""
    if glance.fault or glance.unit:  # nothing is left to read
        return glance
    try:
        return next(read(glance.text, None))
    except NoGame as fault:
        return Transcripts.faulty(fault)


def _place(file: str, number: int) -> str:
    """Say where a record is. Most files hold only one, so the first has no number."""
    return f"{file}, record {number}" if number else file


def _records(files: Iterable[RecordFile], charset: str | None) -> Iterator[Raw | Run]:
    """Yield the records of each file. A fault takes the place of the rest of its file."""
    for file in files:
        count = 0
        try:
            with file.stream() as stream:
                for found in split_records(stream, charset):
                    if isinstance(found, bytes):
                        yield Raw(_place(file.name, count), found)
                        count += 1
                    else:
                        yield Run(file.name, count, found)
                        count += len(found)
            may_be_empty = file.suffix == "sgfs" and file.size <= MAX_EMPTY_BYTES  # as KataGo's are
            if not count and not may_be_empty:
                raise NoGame("it holds no SGF")
        except NoGame as fault:
            yield Raw(_place(file.name, count), b"", fault)


@lru_cache(maxsize=64)
def codec_named(name: str) -> str | None:
    """Return the codec for a character set, or None unless SGF's punctuation is ASCII in it."""
    with suppress(LookupError, ValueError):
        if b"(;[\\n]-)".decode(name) == "(;[\\n]-)":
            codec = codecs.lookup(name).name
            if "escape" not in codec and codec != "idna":  # Python's codecs, but no character sets
                return _SUCCESSORS.get(codec, codec)
    return None


def split_records(stream: BinaryIO, charset: str | None) -> Iterator[bytes | list[own_sgf.Record]]:
    """Yield each `(; ... )` as UTF-8, found by its parentheses alone.

    Records that look like connectgen's own come in lists, from the second on.
    `charset` serves the records that name none. NoGame means that the rest of the file is lost.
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
    is_first = True  # a file of one record is not worth the compiling that a list takes
    while True:
        if not is_first and (run := own_sgf.records_at(text, at)):
            yield run
            at = run[-1].end()
        found = _START.search(text, at)
        start = found.start() if found else len(text)
        if _MOVE.search(text, at, start):
            raise Unreadable("its syntax is bad: there are moves outside any ( and )")
        if found:
            codec = codec_named(_named_charset(text, start) or charset or "") or "utf-8"
            if end := _record_end(text, start, codec):
                yield _as_utf8(text[start:end], codec)
                at = end
                is_first = False
                continue
        # No whole record is left, so read more. Doubling keeps a long record's cost linear.
        rest = text[start:] if found else text[at:][-OVERLAP_BYTES:]
        room = MAX_RECORD_BYTES - len(rest)
        if room < 0:
            raise Unreadable(f"the record is over the limit of {MAX_RECORD_BYTES >> 20} MB")
        more = stream.read(min(max(READ_BYTES, len(rest)), room + 1))
        if not more:
            if found:
                raise Unreadable("it is cut short, or its syntax is bad: the file ends inside it")
            return
        text = rest + more
        at = 0


def require_charset(name: str | None) -> None:
    """Refuse a character set that the user named, if records cannot be in it."""
    if name is not None and not codec_named(str(name)):
        raise UsageError(
            Argument("encoding"), f" takes a name such as utf-8, gbk or shift_jis, not {name!r}"
        )


def _named_charset(text: bytes, start: int) -> str | None:
    """Return the character set that the record at `start` names near its beginning, if any."""
    following = _START.search(text, start + 1, start + HEAD_BYTES)
    end = following.start() if following else start + HEAD_BYTES
    named = _CHARSET.search(text, start, end)
    return named[1].decode() if named else None


@lru_cache(maxsize=8)
def _to_parenthesis(codec: str) -> re.Pattern[bytes]:
    """Return a pattern that matches up to the next parenthesis that is not inside a value."""
    value = VALUE
    if lead := _LEAD_BYTES.get(codec):  # a lead byte takes the next with it, whatever that is
        value = rb"\[(?:[^\\\]%b]++|\\?[%b][\x30-\xfe]?|\\.)*+\]" % (lead, lead)
    return re.compile(rb"(?:[^()\[]++|" + value + rb")*+([()])", re.DOTALL)


def _record_end(text: bytes, at: int, codec: str) -> int | None:
    """Return the offset after the record that begins at `at`, or None if it is not all here."""
    depth = 0
    pattern = _to_parenthesis(codec)
    for _ in range(MAX_MARKUP):
        if not (found := pattern.match(text, at)):
            return None
        at = found.end()
        depth += 1 if found[1] == b"(" else -1
        if depth > MAX_NESTING:
            raise Unreadable(f"its variations nest deeper than the limit of {MAX_NESTING:,}")
        if not depth:
            return at
    raise Unreadable(_TOO_MUCH_MARKUP)


def _as_utf8(content: bytes, codec: str) -> bytes:
    """Convert a record to UTF-8, and refuse one that would take too long to parse.

    Bytes that are no UTF-8 stay as they are, and become escapes once a value is read.
    """
    record = content
    if codec != "utf-8":
        record = content.decode(codec, "replace").encode(errors="replace")
    if len(content) > MAX_MARKUP:
        markup = re.sub(VALUE, b"[", record, count=MAX_MARKUP, flags=re.DOTALL)
        if len(markup.translate(None, b" \t\r\n")) > MAX_MARKUP:
            raise Unreadable(_TOO_MUCH_MARKUP)
    return record
