"""Sorting through a folder or an archive: which game it holds, and which files are its records.

Such a collection may also hold notes, indexes and the records of other games. Those are left out,
and counted in a warning.
"""

import io
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from connectgen.core.errors import Argument, DataError, Message, UsageError, warn
from connectgen.datasets.formats import RECORD_SUFFIXES, SGF
from connectgen.datasets.formats.records import move_lists, sgf_files
from connectgen.datasets.formats.records.archives import (
    HEAD_BYTES,
    Collection,
    RecordFile,
    record_files,
)
from connectgen.datasets.manifest import MAX_BYTES, parse_manifest
from connectgen.datasets.reading.stated import GAME, Stated
from connectgen.games.playing.lines import Lines
from connectgen.games.registry import PRESETS, make_rules
from connectgen.games.spec import Rules
from connectgen.games.transcripts import NoGame

LISTS = ("txt", "csv")  # the suffixes of lines of moves, which do not say their game
DOUBTFUL = (*LISTS, "pgn")  # notes, indexes and tables of results have these suffixes too
SGF_VOTES = 100  # so many records decide which game SGF files hold
_NOTES = re.compile(r"(?i)(?:^|[\\/ ])(?:read_?me|licen[cs]e)[^\\/]*$")  # a README or a LICENSE
_MANIFEST_OF_LINES = re.compile(r"(?i)\.txt(?:\.\w+)?\.manifest$")  # with any compression


def sort_through(collection: Collection, stated: Stated) -> tuple[list[str], set[str]]:
    """Return the suffixes of the records in a collection, and the names of its other files."""
    if not collection.may_hold_others:
        return [collection.files[0].encoding.suffix], set()
    game = _game_in(collection, stated)
    takes_lines = stated.rules is not None
    suffixes = []
    left_out = set()
    others: Counter[str] = Counter()
    for file in record_files(collection.files):
        if takes_lines and _MANIFEST_OF_LINES.search(file.name):
            _refuse_other_variant(file, game)
        if (takes_lines or file.suffix not in LISTS) and _holds_games(file, game, stated.charset):
            suffixes.append(file.suffix)
        else:
            others[f".{file.suffix}" if file.suffix else "with no suffix"] += 1
            left_out.add(file.name)
    counts = ", ".join(f"{count:,} {kind}" for kind, count in sorted(others.items()))
    if not suffixes:
        only = f", only {counts}" if others else ""
        wanted = game if game.variants else game.game  # no format of records holds a variant
        raise DataError(f"{collection.name} holds no records of {wanted}{only}")
    advice: Message = ()
    if not takes_lines and (".txt" in others or ".csv" in others):
        advice = ("; lines need ", Argument("game"))
    if others:
        warn(f"{collection.name}: left out other files: {counts}", *advice)
    return suffixes, left_out


def _refuse_other_variant(manifest: RecordFile, game: Rules) -> None:
    """Refuse lines that their manifest says are of another variant of the game.

    Their moves may all be legal, as in misère play, so nothing else would show the wrong results.
    """
    try:
        with manifest.stream() as stream:
            text = stream.read(MAX_BYTES + 1)
    except NoGame as fault:
        raise DataError(f"{manifest.name}: {fault}") from None
    own = parse_manifest(text, manifest.name).rules
    if own and own.game == game.game and own.variants != game.variants:
        raise UsageError(
            f"{manifest.name} is for {own}, not {game}: give those options, or name the file itself"
        )


def _game_in(collection: Collection, stated: Stated) -> Rules:
    """Return the game that the user named, or else the one whose own kinds of records are there."""
    if stated.game or stated.preferred:
        return stated.rules_for_lines(collection.name)
    games: dict[str, Rules] = {}
    suffixes = set()
    for file in record_files(collection.files, RECORD_SUFFIXES):
        suffixes.add(file.suffix)
        if file.suffix in SGF:  # several games share it, so its records vote below
            continue
        for game in PRESETS.values():
            is_candidate = file.suffix in game.record_readers and game.game not in games
            if is_candidate and _holds_games(file, game, stated.charset):
                games[game.game] = game
    if not suffixes.isdisjoint(SGF):
        game = sgf_game(record_files(collection.files, SGF), stated)
        games[game.game] = game
    if len(games) > 1:
        raise UsageError(
            f"{collection.name} holds records of {' and '.join(games)}: pick one with ", GAME
        )
    if games:
        return next(iter(games.values()))
    if suffixes.isdisjoint(LISTS):
        raise DataError(f"{collection.name} holds no records: .{', .'.join(RECORD_SUFFIXES)}")
    return stated.rules_for_lines(collection.name)


def _holds_games(file: RecordFile, game: Rules, charset: str | None) -> bool:
    """Tell whether a file holds records of this game.

    A doubtful file does if one of its first lines is all moves, and begins with a legal one.
    """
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
        read = move_lists.READERS.get(file.suffix) or game.record_reader(file.suffix)
        for transcripts in read(head, charset):
            lines = Lines(game, transcripts.text)
            if (~lines.is_cut_short & (lines.taken > 0)).any():
                return True
    return False


def sgf_game(files: Iterable[RecordFile], stated: Stated) -> Rules:
    """Return the game that the user named, or else the one that most of the first records are of.

    The records of any other game are then faults.
    """
    games = [game for game in PRESETS.values() if game.sgf_game]
    games.sort(key=lambda game: game.sgf_game)  # Go comes first, as it is SGF's default
    if not stated.game:
        votes = list(islice(sgf_files.games_in(files, games, stated.charset), SGF_VOTES))
        return max(games, key=votes.count)
    named = make_rules(stated.game)
    if not named.sgf_game:
        held = " or ".join(game.game for game in games)
        raise UsageError(f"SGF holds {held}, not {stated.game}: leave out ", GAME)
    return named
