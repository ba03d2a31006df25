"""Opening other people's records as sources of games: one for each kind among all the inputs.

A *kind* is a tuple of the suffixes whose files are read together. One kind is SGF's suffixes.
Another is `txt` and `csv`, for lines of moves. Each suffix that belongs to a single game, such as
Othello's `wtb`, is a kind by itself.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from connectgen.core.errors import Argument, DataError, UsageError
from connectgen.datasets.formats import SGF
from connectgen.datasets.formats.interface import Input, Source
from connectgen.datasets.formats.records import move_lists, sgf_files
from connectgen.datasets.formats.records.archives import Collection, Files, record_files
from connectgen.datasets.formats.records.importing import Importer, Named
from connectgen.datasets.formats.records.survey import surveyed
from connectgen.datasets.reading.sorting import LISTS, sgf_game, sort_through
from connectgen.datasets.reading.stated import GAME, Stated
from connectgen.games.registry import PRESETS, make_rules
from connectgen.games.spec import Rules
from connectgen.games.transcripts import NoGame, Transcripts

Kind = tuple[str, ...]


def open_records(collections: dict[int, Collection], stated: Stated) -> list[tuple[int, Source]]:
    """Open each kind of records as one source, however many collections it is spread over.

    The collections come by their place among the inputs. A source takes the place of its first.
    """
    sgf_files.require_charset(stated.charset)
    places_of: dict[Kind, list[int]] = {}
    left_out = set()
    for place, collection in collections.items():
        suffixes, others = sort_through(collection, stated)
        left_out.update(others)
        for kind in dict.fromkeys(map(_kind_of, suffixes)):
            places_of.setdefault(kind, []).append(place)
    sources: list[tuple[int, Source]] = []
    # Lines come last, since they take the rules of any other records that lie beside them.
    for kind in sorted(places_of, key=lambda kind: kind == LISTS):
        places = places_of[kind]
        name = f"the {kind[0].upper()} input" if len(places) > 1 else collections[places[0]].name
        inputs = [file for place in places for file in collections[place].files]
        files = partial(record_files, inputs, kind, left_out)
        if kind == LISTS:
            beside = [source.rules for place, source in sources if place in places]
            said = Stated.of(beside[0]) if beside else stated
            read = partial(_transcripts, files, stated.charset)
            source = Importer(said.rules_for_lines(name)).source(name, read)
        else:
            source = _open_game_records(name, kind, files, stated)
        sources.append((places[0], source))
    return sources


def _kind_of(suffix: str) -> Kind:
    """Return the suffixes that are read together with this one."""
    for kind in (SGF, LISTS):
        if suffix in kind:
            return kind
    return (suffix,)


def _open_game_records(name: str, kind: Kind, files: Files, stated: Stated) -> Source:
    """Open records in a format that says its game, and may say its rules too."""
    given = stated.given
    if stated.preferred:
        given["board"] = stated.preferred.columns, stated.preferred.rows
    if kind == SGF:
        game = sgf_game(files(), stated)
        _refuse_variants(name, game, stated)
        read = partial(sgf_files.glances, files, game, stated.charset)
        parse = partial(sgf_files.parsed, game.record_reader("sgf"))
        return surveyed(name, read, game.game, given, parse)
    (suffix,) = kind
    game = next(rules for rules in PRESETS.values() if suffix in rules.record_readers)
    if stated.game and suffix not in make_rules(stated.game).record_readers:
        raise UsageError(f".{suffix} holds {game.game}, not {stated.game}: leave out ", GAME)
    _refuse_variants(name, game, stated)
    read = partial(_transcripts, files, stated.charset, game)
    first_options = next((each.options for _, each in read() if not each.fault), None)
    if first_options:  # the format states its rules
        return surveyed(name, read, game.game, given)
    return Importer(game).source(name, read)


def _refuse_variants(name: str, game: Rules, stated: Stated) -> None:
    """Refuse to read other people's records, which hold the plain game, as a variant of it."""
    variant_options = {option.name for option in game.options if option.is_variant}
    given = {key: value for key, value in stated.given.items() if key in variant_options}
    if stated.game and make_rules(stated.game).variants:
        raise UsageError(f"{name} holds {game.game} by the usual rules, not {stated.game}")
    if variants := make_rules(game.game, **given).variants:
        option = Argument(next(iter(variants)))
        raise UsageError(f"{name} holds {game.game} by the usual rules: leave out ", option)


def _transcripts(files: Files, charset: str | None, game: Rules | None = None) -> Iterator[Named]:
    """Read each file with the game's reader, or without a game as lines of moves."""
    for file in files():
        try:
            with file.stream() as stream:
                read = game.record_reader(file.suffix) if game else move_lists.READERS[file.suffix]
                for transcripts in read(stream, charset):
                    yield file.name, transcripts
        except NoGame as fault:
            yield file.name, Transcripts.faulty(fault)


def open_lines(file: Input, stated: Stated) -> Source:
    """Open a `.txt` or `.csv` file of lines that was named by itself, and may have a manifest."""
    manifest = file.manifest
    rules = manifest.rules if manifest and manifest.rules else stated.rules_for_lines(file.name)
    # A line cannot say that a player resigned, so such games count as imported, and may stop early.
    imported = not manifest or manifest.imported or manifest.resignations
    read = partial(_transcripts, partial(record_files, [file]), stated.charset)
    return Importer(rules, imported).source(file.name, read)._replace(manifest=manifest)


def open_column(name: str, table: Any, stated: Stated) -> Source | None:
    """Open an Arrow table's column of lines, or return None if it has none."""
    # The type of a list of strings has "string" only after its "<".
    texts = [field.name for field in table.schema if "string" in str(field.type).partition("<")[0]]
    try:
        column = move_lists.moves_column(texts)
    except NoGame as fault:
        raise DataError(f"{name}: {fault}") from None
    if column is None:
        return None
    read = partial(move_lists.read_column, name, table[texts[column]])
    return Importer(stated.rules_for_lines(name)).source(name, read)
