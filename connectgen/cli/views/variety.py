"""Warnings about games that are less varied than their number suggests."""

from collections.abc import Iterable
from typing import Any

from connectgen.analysis.variety import cure, warn_if_low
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
    warned = report["variety"] is not None and warn_if_low(report["variety"], advice)
    if distinct < FEW_DISTINCT and not warned:
        terminal.log.info(
            "Only %s of the games are distinct. %s", terminal.percent(distinct), advice
        )
