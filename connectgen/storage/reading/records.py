"""Making datasets of records: one for each kind of them among all the inputs."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from connectgen.core.errors import DataError, UsageError
from connectgen.games.registry import PRESETS, make_rules
from connectgen.games.spec import Rules
from connectgen.games.transcripts import NoGame, RecordReader, Transcripts
from connectgen.storage.formats import RECORD_SUFFIXES
from connectgen.storage.formats.interface import Input, Source
from connectgen.storage.formats.records import move_lists, sgf_files
from connectgen.storage.formats.records.archives import Collection, RecordFile, record_files
from connectgen.storage.formats.records.importing import Named, source_of, surveyed
from connectgen.storage.formats.records.sgf_splitting import require_charset
from connectgen.storage.reading.stated import Stated

SGF, LISTS = ("sgf", "sgfs"), ("txt", "csv")
_LIST_READERS: dict[str, RecordReader] = {"txt": move_lists.read_txt, "csv": move_lists.read_csv}

log = logging.getLogger(__name__)


def open_records(collections: Sequence[Collection], stated: Stated) -> list[tuple[int, Source]]:
    """Each dataset, with the place of the first collection that has a part in it."""
    require_charset(stated.charset)
    members: dict[tuple[str, ...], list[int]] = {}
    for place, collection in enumerate(collections):
        for suffixes in _kinds_in(collection, stated):
            members.setdefault(suffixes, []).append(place)
    sources = []
    for suffixes, places in members.items():
        name = f"the {suffixes[0].upper()} input" if places[1:] else collections[places[0]].name
        inputs = [file for place in places for file in collections[place].files]
        files = partial(record_files, inputs, suffixes)
        sources.append((places[0], _open_kind(name, suffixes, files, stated)))
    return sources


def _kinds_in(collection: Collection, stated: Stated) -> list[tuple[str, ...]]:
    """Beside SGF the rest is left out, and so is text beside any records: it is mostly notes."""
    found = Counter(file.suffix for file in record_files(collection.files, RECORD_SUFFIXES))
    others = [(suffix,) for suffix in RECORD_SUFFIXES if suffix not in SGF + LISTS]
    ranks: list[Sequence[tuple[str, ...]]] = [[SGF], others, [LISTS]]
    for rank in ranks:
        if kinds := [suffixes for suffixes in rank if found.keys() & suffixes]:
            left_out = found.keys() - {*sum(kinds, ()), *(() if stated.game else LISTS)}
            for suffix in sorted(left_out):
                log.warning("%s: left out %d .%s files", collection.name, found[suffix], suffix)
            return kinds
    raise DataError(f"{collection.name} holds no records: .{', .'.join(RECORD_SUFFIXES)}")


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
        if "sgf" not in game.record_readers:
            return sgf_files.read_files(name, files, given, stated.charset)
        read = partial(sgf_files.transcripts, files, game.record_reader("sgf"), stated.charset)
        return surveyed(name, read, game.game, given)
    game = next(rules for rules in PRESETS.values() if suffixes[0] in rules.record_readers)
    if stated.game and suffixes[0] not in make_rules(stated.game).record_readers:
        raise UsageError(f".{suffixes[0]} holds {game.game}, not {stated.game}: leave out --game")
    read = partial(_transcripts, files, game.record_reader, stated.charset)
    states_rules = next((some.options for _, some in read() if not some.fault), None)
    return surveyed(name, read, game.game, given) if states_rules else source_of(name, read, game)


def _sgf_game(files: Callable[[], Iterator[RecordFile]], stated: Stated) -> Rules:
    """The first of the games that has a record here. The records of any other are then faults."""
    games = sorted((each for each in PRESETS.values() if each.sgf_game), key=lambda r: r.sgf_game)
    if stated.game:
        if not (game := make_rules(stated.game)).sgf_game:
            held = " or ".join(each.game for each in games)
            raise UsageError(f"SGF holds {held}, not {stated.game}: leave out --game")
        return game
    seen = set()
    for number in sgf_files.game_numbers(files, stated.charset):
        if number == games[0].sgf_game:
            return games[0]
        seen.add(number)
    return next((each for each in games if each.sgf_game in seen), games[0])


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
    manifest, files = file.manifest, partial(record_files, [file], LISTS)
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
