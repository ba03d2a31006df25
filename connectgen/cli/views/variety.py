"""Warnings about games that are less varied than their number suggests."""

from collections.abc import Iterable
from typing import Any

from connectgen.analysis.standings import Standings
from connectgen.analysis.variety import TOO_LITTLE, cure
from connectgen.cli import terminal
from connectgen.games.spec import Rules

FEW_DISTINCT = 0.9  # of whole games


def warn_of_repeats(
    report: dict[str, Any], rules: Rules | None, players: Iterable[str], opening: int
) -> None:
    if rules is None or not report["games"]:
        return
    advice = cure(rules, players, opening, report["mean_plies"])
    distinct = report["distinct"] / report["games"]
    if report["variety"] is not None and report["variety"] < TOO_LITTLE:
        share = terminal.percent(report["variety"])
        terminal.log.warning(
            "halfway through, only %s of the positions are distinct. %s", share, advice
        )
    elif distinct < FEW_DISTINCT:
        terminal.log.info(
            "Only %s of the games are distinct. %s", terminal.percent(distinct), advice
        )


def warn_of_repeated_games(standings: Standings, opening: int) -> None:
    pair = min(standings.played, key=lambda pair: pair.distinct / pair.games)
    if pair.distinct < TOO_LITTLE * pair.games:
        first, second = (terminal.short(standings.names[at]) for at in (pair.first, pair.second))
        terminal.log.warning(
            "only %s of the %s games of %s against %s are distinct, and the interval counts each "
            "once. For more variety, use --opening %d, or more --openings.",
            *(f"{pair.distinct:,}", f"{pair.games:,}", first, second, opening + 4),
        )
