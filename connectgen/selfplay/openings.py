"""Settling a run's opening: the plies at the start of each game that no player chooses.

They are a number of random plies, which the user names or `default_opening` finds, or else the
user's own lines. Random openings may be *balanced*: drawn again until a `master`, the *balancer*,
finds the position about level.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from connectgen.core.errors import Argument, UsageError
from connectgen.core.numbers import whole_number
from connectgen.games.spec import Rules
from connectgen.players.spec import PlayerSpec, make_spec, parse_player
from connectgen.selfplay.default_opening import default_opening, lengthened, unasked_opening
from connectgen.selfplay.settings import Settings

BALANCING_SHARE = 10  # the balancer's nodes are a master's usual number, divided by this


def opened(
    settings: Settings,
    plies: int | None,
    source: Any = None,
    balance: bool | None = None,
    players: Sequence[PlayerSpec] = (),
) -> Settings:
    """Return the settings with the opening that the user gave, or else with the default one.

    `plies` is the opening's length, and `source` is anything that `load_openings` takes. If both
    are None, the opening is the default for `players`, or else for the settings' own players. It is
    balanced if one of them is a master or an outside engine, unless `balance` is False.

    Only a default opening is drawn again when it ends the game, or stops before O has had its turn.
    One that the user gave is played as it comes.
    """
    rules = settings.rules
    players = players or settings.players
    is_default = plies is None and source is None
    if is_default:
        plies = unasked_opening(rules) if balance else default_opening(rules, players)
    if balance and (source is not None or not plies):
        raise UsageError(
            Argument("balance"),
            " draws random openings, so it needs ",
            Argument("opening"),
            " N, and no ",
            Argument("openings"),
        )
    plies = whole_number("opening", plies or 0)
    settings = replace(settings, opening=plies, redrawn=is_default and plies > 0)
    if source is not None:
        from connectgen.selfplay.given_openings import load_openings  # slow to import

        return replace(settings, openings=load_openings(source, rules, plies))
    is_strong = any(spec.name == "master" or spec.is_outside for spec in players)
    is_wanted = (settings.redrawn and is_strong) if balance is None else balance
    if is_wanted and (balancer := _balancer(rules, players)):
        if is_default:  # few positions are level, so the opening must be longer to stay as varied
            plies = lengthened(rules, plies, 2 if rules.branching > 7 else 4)
        return replace(settings, opening=plies, balancer=balancer)
    if balance:
        raise UsageError(
            Argument("balance"), f" needs a master, and {rules} has none: make one with train net"
        )
    return settings


def _balancer(rules: Rules, players: Sequence[PlayerSpec]) -> PlayerSpec | None:
    """Return the `master` that will judge openings, or None if there is none.

    It is the game's own, or else one of the players, with a fraction of its usual nodes. If the
    same master plays these games with fewer nodes still, the judge gets only that many. Otherwise
    balancing would take longer than playing.
    """
    masters = [spec for spec in players if spec.name == "master"]
    if rules.teaching.shipped or rules.expertise():
        path = ""
    elif masters:
        path = masters[0]["path"]
    else:
        return None
    judge = parse_player(make_spec("master", {"path": path} if path else {}), rules)
    share = max(judge["nodes"] // BALANCING_SHARE, 1)
    playing = max((spec["nodes"] for spec in masters if spec["path"] == path), default=share)
    return judge.with_keys(nodes=min(share, playing))
