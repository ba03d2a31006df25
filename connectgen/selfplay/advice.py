"""Warnings that games repeat each other, each with advice on what would vary them.

`opening` is the number of random plies that begin each game. *Variety* is the share of distinct
positions, halfway through the games. Players are named as in a manifest, such as `mcts:sims=200`.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any

from connectgen.analysis.variety import percent, variety
from connectgen.core.batch import Batch
from connectgen.core.errors import Argument, Message, inform, log, warn
from connectgen.games.spec import Rules
from connectgen.players.spec import PLAYERS
from connectgen.selfplay.default_opening import lengthened
from connectgen.selfplay.settings import Settings

TOO_LITTLE = 0.5  # a smaller share of distinct positions gets a warning
FEW_DISTINCT = 0.9  # a smaller share of distinct games gets a note
TINY_BOARD = 9  # cells: no opening can vary the games on so few


def warn_of_repeats(
    report: dict[str, Any], rules: Rules | None, players: Iterable[str], opening: int
) -> None:
    """Warn if a dataset has few distinct positions, or else note if it has few distinct games.

    `report` is what `stats --json` prints.
    """
    if not (rules and report["games"]):
        return
    advice = partial(_advice, rules, players, opening, report["mean_plies"])  # it may compile
    distinct = report["distinct"] / report["games"]
    if report["variety"] is not None and report["variety"] < TOO_LITTLE:
        _warn_of_variety(report["variety"], advice())
    elif distinct < FEW_DISTINCT:
        inform(f"Only {percent(distinct)} of the games are distinct. ", *advice())


def check_first_games(settings: Settings, games: Batch) -> None:
    """Warn if a run's first games have little variety, or openings that balancing left uneven."""
    if games.level is not None and not games.level.all():
        not_level = (~games.level).sum()
        log.warning(f"the opening was not level in {not_level:,} of the first {len(games):,} games")
    share = variety(settings.rules, games)
    if share < TOO_LITTLE:
        players = map(str, settings.players)
        advice = _advice(settings.rules, players, settings.opening, games.plies.mean())
        _warn_of_variety(share, advice)


def _warn_of_variety(share: float, advice: Message) -> None:
    """Warn that only this share of the positions is distinct."""
    warn(f"halfway through, only {percent(share)} of the positions are distinct. ", *advice)


def _advice(rules: Rules, players: Iterable[str], opening: int, mean_plies: float) -> Message:
    """Say what would vary the games of these players."""
    kinds = {player.partition(":")[0] for player in players}
    # Skill 1 plays at random, so more random plies could not help it.
    if kinds != {"1"} and opening < mean_plies / 2 and rules.cells > TINY_BOARD:
        more = 4 if rules.branching > 10 else 8  # with few moves to choose from, it takes more
        longer = lengthened(rules, opening, more)
        if longer > opening:
            return ways_to_vary(("begin with random plies, ", Argument("opening", longer)), kinds)
    return (
        "This board has few positions: keep each once with export ",
        Argument("unique", True),
        ", or enlarge it.",
    )


def ways_to_vary(first_way: Message, kinds: set[str]) -> Message:
    """Return a sentence that offers `first_way` to vary the games, and then any other ways.

    `kinds` are kinds of player, such as "mcts". Each is offered its key that adds randomness.
    """
    other_ways = []
    for kind in sorted(kinds & PLAYERS.keys()):
        if keys := PLAYERS[kind].varied_by:
            other_ways.append(f", or use {kind}:{keys[0]}=1")
    return ("For more variety, ", *first_way, *other_ways, ".")
