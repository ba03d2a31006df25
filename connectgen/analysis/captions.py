"""The sentences that go with shares of wins: who played, and which plies they did not choose.

Those plies are the *opening*. A *balanced* one was drawn again until it was *level*, with neither
side ahead. A *run* is a manifest's record of how some of the games were made, and a `Tally` has the
counts of the games themselves.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from connectgen.analysis.statistics import Tally
from connectgen.analysis.variety import SAMPLE_GAMES, percent
from connectgen.core.numbers import SKILLS

if TYPE_CHECKING:
    from connectgen.datasets.manifest import Run

BALANCED = "balanced where possible by master's estimate"


def caption(tally: Tally, runs: Sequence["Run"]) -> str:
    """Return such sentences as "X is skill 5, O is skill 5, after 8 random plies."

    `runs` are those that the games' manifests record, if any. With nothing to say, it is empty.
    """
    pairings = list(tally.by_pairing())
    if len(pairings) == 1:
        x, o = pairings[0]
        first = players_sentence([x], [o], runs, tally)
    else:
        first = opening_sentence(runs, tally)
    return " ".join(filter(None, [first, *caveats(tally)]))


def players_sentence(
    players_x: Sequence[str], players_o: Sequence[str], runs: Sequence["Run"], tally: Tally
) -> str:
    """Name each side's players, and the opening after which they play."""
    x = " or ".join(map(player_name, players_x))
    o = " or ".join(map(player_name, players_o))
    if opening := _opening_phrase(runs, tally):
        return f"X is {x}, O is {o}, after {opening}."
    return f"X is {x}, O is {o}."


def opening_sentence(runs: Sequence["Run"], tally: Tally) -> str:
    """Name the opening, for players who are listed elsewhere. It is empty if there is none."""
    opening = _opening_phrase(runs, tally)
    return f"The players begin after {opening}." if opening else ""


def caveats(tally: Tally) -> list[str]:
    """Return a sentence for each way in which openings, and not the players, settled games."""
    sentences = []
    if tally.ended_in_opening:
        sentences.append(
            f"{tally.ended_in_opening:,} of the games ended within the opening, "
            "before any player chose a move."
        )
    if tally.not_level:
        sentences.append(
            f"The opening was not level in {tally.not_level:,} of the {tally.balanced:,} games "
            "just played."
        )
    return sentences


def opening_keys(runs: Sequence["Run"], tally: Tally) -> dict[str, Any]:
    """Return what `--json` says of the opening: its greatest length, and if any was balanced."""
    return {
        "opening": _longest_opening(runs, tally),
        "balanced": any(run.balancer for run in runs),
        "ended_in_opening": tally.ended_in_opening,
    }


def share_text(share: float, decimals: int = 2) -> str:
    """Spell a share in percent, and never round it to 0% or to 100%."""
    least = 10.0 ** -(decimals + 2)
    if 0 < share < least:
        return f"<{least:.{decimals}%}"
    if 1 - least < share < 1:
        return f">{1 - least:.{decimals}%}"
    return f"{share:.{decimals}%}"


def variety_text(report: dict[str, Any]) -> str:
    """Give a report's `variety`, the share of distinct positions, and where it was measured."""
    is_in_opening = report["opening"] > report["mean_plies"] / 2
    where = "where the opening ends" if is_in_opening else "at half the mean length"
    text = f"{percent(report['variety'])} distinct positions {where}"
    if report["games"] > SAMPLE_GAMES:
        text += f", in the first {SAMPLE_GAMES:,} games"
    return text


def player_name(player: str | None) -> str:
    """Return a player as a sentence names it: a bare digit becomes "skill 5"."""
    if not player or player == "0":  # as files write a player that they cannot name
        return "unknown"
    return f"skill {player}" if player.partition(":")[0] in SKILLS else player


def _longest_opening(runs: Sequence["Run"], tally: Tally) -> int:
    """Return the most plies that no player chose, by the games or by their manifests."""
    return max([tally.longest_opening, *(run.opening for run in runs)])


def _opening_phrase(runs: Sequence["Run"], tally: Tally) -> str:
    """Describe the plies that no player chose, or return "" if there are none."""
    longest = _longest_opening(runs, tally)
    if not longest:
        return ""
    noun = "ply" if longest == 1 else "plies"
    is_balanced = any(run.balancer for run in runs)
    # For each run: the opening's length, whether it was given or random, and whether balanced.
    kinds = {(run.opening, bool(run.openings), bool(run.balancer)) for run in runs}
    if len(kinds) != 1 or tally.with_opening < tally.games:  # the games began in several ways
        phrase = f"up to {longest} {noun} that no player chose"
        return f"{phrase}, in some games {BALANCED}" if is_balanced else phrase
    if runs[0].openings:
        return f"given openings of up to {longest} {noun}"
    parts = [f"{longest} random {noun}"]
    if is_balanced:
        parts.append(BALANCED)
    if longest % 2 and tally.alternates:
        parts.append("with O the first to choose")
    return ", ".join(parts)
