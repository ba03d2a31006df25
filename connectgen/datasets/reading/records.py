"""Making datasets of records: one for each kind of them among all the inputs."""

import io
import re
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from connectgen.core.errors import DataError, UsageError, log
from connectgen.datasets.formats import RECORD_SUFFIXES, SGF
from connectgen.datasets.formats.interface import Input, Source
from connectgen.datasets.formats.records import move_lists, sgf_files
from connectgen.datasets.formats.records.archives import Collection, RecordFile, record_files
from connectgen.datasets.formats.records.importing import Named, source_of, surveyed
from connectgen.datasets.formats.records.sgf_files import require_charset
from connectgen.datasets.reading.stated import Stated
from connectgen.games.playing.lines import Lines
from connectgen.games.registry import PRESETS, make_rules
from connectgen.games.spec import Rules
from connectgen.games.transcripts import NoGame, RecordReader, Transcripts

LISTS = ("txt", "csv")
DOUBTFUL = (*LISTS, "pgn")  # notes, indexes and tables of results have these suffixes too
HEAD_BYTES = 1 << 16
SGF_VOTES = 100
_NOTES = re.compile(r"(?i)(?:^|[\\/ ])(?:read_?me|licen[cs]e)[^\\/]*$")
_LIST_READERS: dict[str, RecordReader] = {"txt": move_lists.read_txt, "csv": move_lists.read_csv}


def open_records(collections: Sequence[Collection], stated: Stated) -> list[tuple[int, Source]]:
    """Each dataset, with the place of the first collection that has a part in it."""
    require_charset(stated.charset)
    members: dict[tuple[str, ...], list[int]] = {}
    unread: set[str] = set()
    for place, collection in enumerate(collections):
        for suffixes in _kinds_in(collection, stated, unread):
            members.setdefault(suffixes, []).append(place)
    sources: list[tuple[int, Source]] = []
    for suffixes, places in sorted(members.items(), key=lambda each: each[0] == LISTS):
        name = f"the {suffixes[0].upper()} input" if places[1:] else collections[places[0]].name
        inputs = [file for place in places for file in collections[place].files]
        files = partial(record_files, inputs, partial(_is_of, suffixes, unread))
        beside = [source.rules for place, source in sources if place in places]
        said = Stated.of(beside[0], stated.charset) if beside and suffixes == LISTS else stated
        sources.append((places[0], _open_kind(name, suffixes, files, said)))
    return sources


def _is_of(suffixes: Container[str], unread: Container[str], file: RecordFile) -> bool:
    return file.suffix in suffixes and file.name not in unread


def _kinds_in(collection: Collection, stated: Stated, unread: set[str]) -> list[tuple[str, ...]]:
    """Every record of one game is read. Other files are counted aloud, and added to `unread`."""
    if not collection.is_mixed:
        return [_kind_of(collection.files[0].encoding.suffix)]
    files = partial(record_files, collection.files)
    game = _game_in(collection, stated)
    read = Counter[str]()
    others = Counter[str]()
    takes_lines = stated.rules is not None  # they do not say their game
    for file in files(lambda _: True):
        if (takes_lines or file.suffix not in LISTS) and _holds_games(file, game, stated.charset):
            read[file.suffix] += 1
        else:
            others[f".{file.suffix}" if file.suffix else "with no suffix"] += 1
            unread.add(file.name)
    counts = ", ".join(f"{count:,} {kind}" for kind, count in sorted(others.items()))
    if not read:
        raise DataError(
            f"{collection.name} holds no records of {game.game}" + f", only {counts}" * bool(counts)
        )
    if others:
        hint = "" if takes_lines or not {".txt", ".csv"} & {*others} else "; lines need --game"
        log.warning("%s: left out other files: %s%s", collection.name, counts, hint)
    return [*dict.fromkeys(map(_kind_of, read))]


def _kind_of(suffix: str) -> tuple[str, ...]:
    return next((kind for kind in (SGF, LISTS) if suffix in kind), (suffix,))


def _game_in(collection: Collection, stated: Stated) -> Rules:
    """The game that the user named, or else the one whose own kinds of records are there."""
    if stated.game or stated.preferred:
        return rules_for_lines(collection.name, stated)
    games = dict[str, Rules]()
    suffixes = set[str]()
    for file in record_files(collection.files, lambda file: file.suffix in RECORD_SUFFIXES):
        suffixes.add(file.suffix)
        for game in () if file.suffix in SGF else PRESETS.values():
            is_new = file.suffix in game.record_readers and game.game not in games
            if is_new and _holds_games(file, game, stated.charset):
                games[game.game] = game
    if suffixes & {*SGF}:
        game = _sgf_game(partial(record_files, collection.files, partial(_is_of, SGF, ())), stated)
        games[game.game] = game
    if len(games) > 1:
        raise UsageError(
            f"{collection.name} holds records of {' and '.join(games)}: pick one with --game"
        )
    if not games and suffixes.isdisjoint(LISTS):
        raise DataError(f"{collection.name} holds no records: .{', .'.join(RECORD_SUFFIXES)}")
    return next(iter(games.values()), None) or rules_for_lines(collection.name, stated)


def _holds_games(file: RecordFile, game: Rules, charset: str | None) -> bool:
    """A doubtful file does if one of its first lines is all moves, and begins with a legal one."""
    if file.suffix in SGF:
        return bool(game.sgf_game)
    if file.suffix not in (*LISTS, *game.record_readers) or _NOTES.search(file.name):
        return False
    if file.suffix not in DOUBTFUL:
        return True
    try:
        with file.stream() as stream:
            head = io.BytesIO(stream.read(HEAD_BYTES))
    except NoGame:
        return True  # so that reading it reports the damage
    with suppress(NoGame):
        reader = _LIST_READERS.get(file.suffix) or game.record_reader(file.suffix)
        for some in reader(head, charset):
            lines = Lines(game, some.text)
            if (~lines.is_cut_short & (lines.taken > 0)).any():
                return True
    return False


def _open_kind(
    name: str, suffixes: tuple[str, ...], files: Callable[[], Iterator[RecordFile]], stated: Stated
) -> Source:
    if suffixes == LISTS:
        read = partial(_transcripts, files, _LIST_READERS.__getitem__, stated.charset)
        return source_of(name, read, rules_for_lines(name, stated))
    given = {key: value for key, value in stated.options.items() if value is not None}
    if stated.preferred:
        given["board"] = stated.preferred.columns, stated.preferred.rows
    if suffixes == SGF:
        game = _sgf_game(files, stated)
        read = partial(sgf_files.glances, files, game, stated.charset)
        return surveyed(
            name, read, game.game, given, partial(sgf_files.parsed, game.record_reader("sgf"))
        )
    game = next(rules for rules in PRESETS.values() if suffixes[0] in rules.record_readers)
    if stated.game and suffixes[0] not in make_rules(stated.game).record_readers:
        raise UsageError(f".{suffixes[0]} holds {game.game}, not {stated.game}: leave out --game")
    read = partial(_transcripts, files, game.record_reader, stated.charset)
    states_rules = next((some.options for _, some in read() if not some.fault), None)
    return surveyed(name, read, game.game, given) if states_rules else source_of(name, read, game)


def _sgf_game(files: Callable[[], Iterator[RecordFile]], stated: Stated) -> Rules:
    """The game that most of the first records are of. The records of any other are then faults."""
    games = sorted((each for each in PRESETS.values() if each.sgf_game), key=lambda r: r.sgf_game)
    if stated.game:
        if not (game := make_rules(stated.game)).sgf_game:
            held = " or ".join(each.game for each in games)
            raise UsageError(f"SGF holds {held}, not {stated.game}: leave out --game")
        return game
    votes = Counter(islice(sgf_files.games_in(files, games, stated.charset), SGF_VOTES))
    return max(games, key=votes.__getitem__)


def _transcripts(
    files: Callable[[], Iterator[RecordFile]],
    reader_for: Callable[[str], RecordReader],
    charset: str | None,
) -> Iterator[Named]:
    for file in files():
        try:
            with file.stream() as stream:
                yield from ((file.name, some) for some in reader_for(file.suffix)(stream, charset))
        except NoGame as fault:
            yield file.name, Transcripts.faulty(fault)


def rules_for_lines(name: str, stated: Stated) -> Rules:
    if not (rules := stated.rules):
        raise DataError(
            f"{name} does not say its rules: for games in a game's notation, give --game and "
            "that game's options, such as --game othello"
        )
    return rules


def open_lines(file: Input, stated: Stated) -> Source:
    """A `.txt` or `.csv` file that was named by itself, and may have a manifest beside it."""
    manifest = file.manifest
    files = partial(record_files, [file], lambda _: True)
    read = partial(_transcripts, files, _LIST_READERS.__getitem__, stated.charset)
    rules = (manifest and manifest.rules) or rules_for_lines(file.name, stated)
    imported = not manifest or manifest.imported or manifest.resignations
    return source_of(file.name, read, rules, imported)._replace(manifest=manifest)


def open_column(name: str, table: Any, stated: Stated) -> Source | None:
    """For an Arrow table with a column of lines."""
    texts = [field.name for field in table.schema if "string" in str(field.type).partition("<")[0]]
    try:
        column = move_lists.moves_column(texts)
    except NoGame as fault:
        raise DataError(f"{name}: {fault}") from None
    if column is None:
        return None

    def read() -> Iterator[Named]:
        return ((name, some) for some in move_lists.read_column(table[texts[column]]))

    return source_of(name, read, rules_for_lines(name, stated))
