"""Reading the value and the policy from KataGo's extensions to GTP."""

import math
import re
from collections import Counter
from contextlib import suppress

from connectgen.core.errors import UsageError
from connectgen.games.spec import Rules
from connectgen.players.outside.player import Answer

SEARCH, NETWORK = "kata-genmove_analyze", "kata-raw-nn 0"
# Or it adapts its search to a komi that looks like a handicap, which pulls its values toward level.
NO_HANDICAP = "kata-set-param playoutDoublingAdvantage 0"
AT_END = " 100000"  # the hundredths of a second between reports, so that only the last is made


def read_search(rules: Rules, text: str) -> Answer:
    """The move, the best move's value as the engine is set to report it, and the visits."""
    reports = [line for line in text.splitlines() if line.startswith("info ")]
    played = re.findall(r"^play (\S+)", text, re.MULTILINE)
    move, entries = played[-1] if played else text, []
    with suppress(UsageError, ValueError, KeyError, IndexError):
        for entry in reports[-1].partition(" rootInfo ")[0].split("info ")[1:]:
            entries.append(
                dict(re.findall(r"(move|visits|winrate|order|isSymmetryOf) (\S+)", entry))
            )
        # It searches one of several symmetric moves, and reports those visits for each.
        twins = Counter(each.get("isSymmetryOf", each["move"]) for each in entries)
        policy = {
            rules.parse_move(each["move"]): int(each["visits"])
            / twins[each.get("isSymmetryOf", each["move"])]
            for each in entries
        }
        best = min(entries, key=lambda each: int(each.get("order", 0)))
        if any(policy.values()):
            return Answer(move, 2 * float(best["winrate"]) - 1, policy)
    return Answer(move)


def read_network(rules: Rules, text: str, side: int) -> Answer:
    """The network's own value and policy. Its win rate is always White's."""
    words = text.split()

    def after(key: str, count: int = 1) -> list[float]:
        first = words.index(key) + 1
        return [float(word) for word in words[first : first + count]]

    with suppress(ValueError, IndexError):
        for_white = after("whiteWin")[0] - after("whiteLoss")[0]
        priors = [*after("policy", rules.cells), *after("policyPass")]
        policy = {cell: prior for cell, prior in enumerate(priors) if not math.isnan(prior)}
        return Answer("", for_white if side else -for_white, policy)
    return Answer("")
