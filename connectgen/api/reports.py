"""The functions that return what their commands print with `--json`."""

import json
import os
from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from typing import Unpack

from connectgen.api.arguments import (
    inputs_of,
    items_of,
    names_of,
    optional_path,
    rules_from,
    stated_from,
)
from connectgen.api.checking import checked
from connectgen.api.progress import progress_bar
from connectgen.api.types import (
    Count,
    GameOptions,
    Games,
    Openings,
    PathLike,
    Player,
    Players,
    Report,
    SweepOptions,
)
from connectgen.core.errors import log
from connectgen.core.numbers import whole_number
from connectgen.datasets.reading.datasets import open_datasets
from connectgen.datasets.writing.outputs import Destination
from connectgen.games.registry import DEFAULT_GAME
from connectgen.jobs import review as review_job
from connectgen.jobs import stats as stats_job
from connectgen.jobs import sweep as sweep_job
from connectgen.jobs.match import new_standings, play_match
from connectgen.jobs.verify import verify_inputs
from connectgen.parallel.limits import worker_count
from connectgen.selfplay.chunks import thread_count
from connectgen.selfplay.openings import opened
from connectgen.selfplay.settings import DEFAULT_GAMES, make_settings, parse_players


@checked
def stats(
    games: Games,
    *,
    after: str | None = None,
    plot: PathLike | None = None,
    card: PathLike | None = None,
    force: bool = False,
    game: str | None = None,
    skip_invalid: bool = False,
    encoding: str | None = None,
    format: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **options: Unpack[GameOptions],
) -> Report:
    """Count wins, draws, lengths and first moves.

    Args:
        games: A table of games, a file or a folder, or a list of them. With `game`, a list may hold
            lines of moves instead.
        after: Count only the games that begin with these moves, and add how each of the
            `next_moves` fared.
        plot: Also draw the counts, to this `.png` or `.svg` file. It needs the `plot` extra.
        card: Also write a Hugging Face dataset card, to this `.md` file.
        force: Replace an existing plot or card.
        game: The game's name, for inputs that do not say their rules.
        skip_invalid: Leave out games that break the rules.
        encoding: The character set of records that do not name theirs. The default is UTF-8.
        format: The format of the inputs, such as `"csv"`, if their names do not show it.
        workers: The threads to use. The default is one for each usable CPU.
        progress: Show a progress bar, in a terminal or a notebook.
        **options: The options of that `game`, such as `board=9`. `GameOptions` lists them.

    Returns:
        What `stats --json` prints, such as `games`, `x_wins`, `o_wins` and `draws`. It is empty
        for a folder of training rows, which gets only a `card`.

    Example:
        >>> counts = connectgen.stats(["1 4 2 5 3", "1 4 2 5 9 6"], game="tictactoe")
        >>> counts["x_wins"], counts["o_wins"], counts["draws"]
        (1, 1, 0)
    """
    threads = worker_count(workers)
    stated = stated_from(game, options, skip_invalid, encoding, format)
    request = stats_job.Request(after, optional_path(plot), optional_path(card), force)
    with progress_bar(progress) as update:
        counted = stats_job.stats(inputs_of(games, game), stated, request, threads, update)
    if counted is None:
        return {}
    counted.warn_of_repeats()
    return _as_printed(counted.report)


@checked
def verify(
    games: Games,
    *,
    game: str | None = None,
    skip_invalid: bool = False,
    encoding: str | None = None,
    format: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **options: Unpack[GameOptions],
) -> Report:
    """Replay every game and check it, or check a folder of training rows.

    Args:
        games: A table of games, a file or a folder, or a list of them. With `game`, a list may hold
            lines of moves instead.
        game: The game's name, for inputs that do not say their rules.
        skip_invalid: Leave out games that break the rules.
        encoding: The character set of records that do not name theirs. The default is UTF-8.
        format: The format of the inputs, such as `"csv"`, if their names do not show it.
        workers: The threads to use. The default is one for each usable CPU.
        progress: Show a progress bar, in a terminal or a notebook.
        **options: The options of that `game`, such as `board=9`. `GameOptions` lists them.

    Returns:
        What `verify --json` prints. A bad game raises no error: all is well only if `invalid` is 0
        and `problems` is empty. `faults` says where the first bad games break the rules.

    Example:
        >>> found = connectgen.verify(connectgen.generate("tictactoe", 1000))
        >>> found["games"], found["invalid"], found["problems"]
        (1000, 0, [])
    """
    threads = worker_count(workers)
    stated = stated_from(game, options, skip_invalid, encoding, format)
    with progress_bar(progress) as update:
        found = verify_inputs(inputs_of(games, game), stated, threads, update)
    return _as_printed(found.to_json())


@checked
def review(
    games: Games,
    *,
    player: Player,
    index: int | None = None,
    min_ply: int = 0,
    max_ply: int | None = None,
    skip_unsolved: bool = False,
    seed: int = 0,
    game: str | None = None,
    skip_invalid: bool = False,
    encoding: str | None = None,
    format: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **options: Unpack[GameOptions],
) -> Report:
    """Judge every move of recorded games, apart from those of their openings.

    Args:
        games: A table of games, a file or a folder, or a list of them. With `game`, a list may hold
            lines of moves instead.
        player: Who judges, such as `"master"` or `"perfect"`.
        index: Judge only this game, from 0, and list its `worst` moves.
        min_ply: The first ply to judge.
        max_ply: The last ply to judge.
        skip_unsolved: Leave out moves that are too hard for `perfect`.
        seed: For the judge's ties and playouts.
        game: The game's name, for inputs that do not say their rules.
        skip_invalid: Leave out games that break the rules.
        encoding: The character set of records that do not name theirs. The default is UTF-8.
        format: The format of the inputs, such as `"csv"`, if their names do not show it.
        workers: The threads to use. The default is one for each usable CPU.
        progress: Show a progress bar, in a terminal or a notebook.
        **options: The options of that `game`, such as `board=9`. `GameOptions` lists them.

    Returns:
        What `review --json` prints. For each of the `players`, it has the shares of `best` moves
        and of `blunders`, and the `mean_loss`.

    Example:
        >>> games = connectgen.read(["1 2 5 9 4 7 6"], game="tictactoe")
        >>> found = connectgen.review(games, player="perfect", index=0)
        >>> found["worst"][0]["move"], found["worst"][0]["better"]
        ('2', '5')
    """
    threads = worker_count(workers)
    inputs = inputs_of(games, game)
    stated = stated_from(game, options, skip_invalid, encoding, format)
    request = review_job.Request(player, index, min_ply, max_ply, skip_unsolved, seed)
    with open_datasets(inputs, stated) as datasets, progress_bar(progress) as update:
        return _as_printed(review_job.review(datasets, request, threads, update))


@checked
def match(
    game: str,
    players: Iterable[Player],
    games: Count = 100,
    *,
    opening: int | None = None,
    openings: Openings | None = None,
    balance: bool | None = None,
    sprt: tuple[float, float] | None = None,
    forfeit: bool = False,
    output: PathLike | None = None,
    targets: bool = False,
    force: bool = False,
    seed: int | None = None,
    workers: int | None = None,
    progress: bool = False,
    **options: Unpack[GameOptions],
) -> Report:
    """Play a round robin, and rate the players. Each opening is played with both colours.

    Args:
        game: The game's name, such as `"connect4"`, `"othello"` or `"go"`.
        players: Two or more, such as `[3, "mcts:sims=200", connectgen.Net(...)]`.
        games: The games for each pair, both colours together.
        opening: Play so many plies at random first. The default is enough to vary the games.
        openings: Openings to take in turn: a list of lines or of lists of cells, a file of lines,
            or games, which are cut to `opening` plies.
        balance: Draw random openings again until they are level. By default, that is done to the
            default opening of strong players.
        sprt: Two Elo differences, such as `(0, 20)`. The match then stops once it is clear which
            lead the first of two players has, or else after `games`.
        forfeit: An outside engine that fails loses that game, and starts again.
        output: Also write the games, to this file or folder.
        targets: Keep each search's policy and value in the `output`.
        force: Replace an existing output.
        seed: The same seed gives the same games. The default is a fresh one.
        workers: The threads to use. The default is one for each usable CPU.
        progress: Show a progress bar, in a terminal or a notebook.
        **options: The game's own options, such as `board=9`. `GameOptions` lists them.

    Returns:
        What `match --json` prints: the players' `ratings`, and the results of the `pairs`.

    Example:
        >>> standings = connectgen.match("tictactoe", [5, 1], 200, seed=1)
        >>> standings["pairs"][0]["score"] > 0.5
        True
    """
    count = whole_number("games", games, least=1)
    elos = None if sprt is None else items_of("sprt", sprt, Real, "two numbers, such as (0, 20)")
    rules = rules_from(game, options)
    entrants = parse_players(players, rules)
    common = make_settings(rules, entrants, seed=seed, targets=targets)
    common = opened(replace(common, forfeit=forfeit), opening, openings, balance)
    standings = new_standings(entrants, common, elos)
    destination = Destination([] if output is None else [os.fspath(output)], force=force)
    threads = thread_count(common, worker_count(workers))
    with progress_bar(progress) as update:
        play_match(standings, count, destination, threads, update)
    standings.warn_of_repeats()
    return standings.to_json()


@checked
def sweep(
    game: str = DEFAULT_GAME,
    games: Count = DEFAULT_GAMES,
    *,
    vary: Iterable[str] = (),
    player: Players | None = None,
    opening: int = sweep_job.DEFAULT_OPENING,
    seed: int | None = None,
    output: PathLike | None = None,
    plot: PathLike | None = None,
    force: bool = False,
    workers: int | None = None,
    progress: bool = False,
    **options: Unpack[SweepOptions],
) -> Report:
    """Compare rules: play each combination of the options' values, and count its results.

    Args:
        game: The game's name, such as `"connect4"`, `"othello"` or `"go"`.
        games: How many to play for each row. None is kept.
        vary: Switches to try both off and on, such as `["gravity"]`.
        player: Who plays both sides. Each of a list gets rows of its own. The default is the best
            skill.
        opening: Play so many plies at random first, in every row.
        seed: The same seed gives the same games. The default is a fresh one.
        output: Also write the rows, to this `.csv` or `.parquet` file.
        plot: Also draw them, to this `.png` or `.svg` file. It needs the `plot` extra.
        force: Replace an existing output or plot.
        workers: The threads to use. The default is one for each usable CPU.
        progress: Show a progress bar, in a terminal or a notebook.
        **options: The game's own options, each as one value or as a list or a range, such as
            `board=range(7, 13)` or `connect=[4, 5]`. The tuple `board=(7, 6)` is one board.

    Returns:
        What `sweep --json` prints. `pandas.DataFrame` takes its `rows`. Combinations that are no
        game are counted as `left_out`.

    Example:
        >>> table = connectgen.sweep("connect", 1000, board=[3, 4], connect=3, player=1, seed=1)
        >>> [(row["columns"], row["games"]) for row in table["rows"]]
        [(3, 1000), (4, 1000)]
    """
    threads = worker_count(workers)
    plan = sweep_job.plan_sweep(
        game,
        options,
        vary=names_of("vary", vary),
        player=player,
        games=whole_number("games", games, least=1),
        opening=opening,
        seed=seed,
    )
    with progress_bar(progress) as update:
        comparison = sweep_job.sweep(
            plan, threads, optional_path(output), optional_path(plot), force, update
        )
    for caveat in comparison.caveats:
        log.warning("%s", caveat)
    return _as_printed(comparison.to_json())


def _as_printed(report: Report) -> Report:
    """Return a report as a reader of `--json` gets it, with lists and plain numbers."""
    printed: Report = json.loads(json.dumps(report))
    return printed
