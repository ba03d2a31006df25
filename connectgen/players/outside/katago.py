"""KataGo's extensions to GTP, which give a value and a policy: their commands, and their answers.

An answer that cannot be read is no error. It only leaves the move without an opinion.
"""

import math
import re
from contextlib import suppress

from connectgen.core.errors import UsageError
from connectgen.games.spec import Rules
from connectgen.players.outside.player import Answer

SEARCH = "kata-genmove_analyze"
NETWORK = "kata-raw-nn 0"
# Without this command, KataGo adapts its search to a komi that looks like a handicap. That pulls
# its values toward level.
NO_HANDICAP = "kata-set-param playoutDoublingAdvantage 0"
AT_END = " 100000"  # the hundredths of a second between reports, so that only the last is made

_FIELD = re.compile(r"(move|visits|winrate|order|isSymmetryOf) (\S+)")


def read_search(rules: Rules, text: str) -> Answer:
    """Read the answer to SEARCH: the move, the best move's value, and the visits as the policy.

    The answer has reports, each a line of `info move ... visits ...` for every move that was
    tried, and then `play MOVE`. The value is for whichever side the engine is set to report.
    """
    reports = [line for line in text.splitlines() if line.startswith("info ")]
    played = re.findall(r"^play (\S+)", text, re.MULTILINE)
    move = played[-1] if played else text
    with suppress(UsageError, ValueError, KeyError, IndexError):
        report = reports[-1].partition(" rootInfo ")[0]
        entries = [dict(_FIELD.findall(entry)) for entry in report.split("info ")[1:]]
        # It searches one of several symmetric moves, and reports those visits for each.
        searched = [entry.get("isSymmetryOf", entry["move"]) for entry in entries]
        policy = {
            rules.parse_move(entry["move"]): int(entry["visits"]) / searched.count(original)
            for entry, original in zip(entries, searched, strict=True)
        }
        best = min(entries, key=lambda entry: int(entry.get("order", 0)))
        if any(policy.values()):
            return Answer(move, 2 * float(best["winrate"]) - 1, policy)
    return Answer(move)


def read_network(rules: Rules, text: str, side: int) -> Answer:
    """Read the answer to NETWORK: the network's own value for this side, and its policy.

    The answer's win rate is always White's, and its policy is NaN for an illegal move.
    """
    words = text.split()

    def after(key: str, count: int = 1) -> list[float]:
        """Return the numbers that follow a word of the answer."""
        first = words.index(key) + 1
        return [float(word) for word in words[first : first + count]]

    with suppress(ValueError, IndexError):
        for_white = after("whiteWin")[0] - after("whiteLoss")[0]
        priors = [*after("policy", rules.cells), *after("policyPass")]
        policy = {cell: prior for cell, prior in enumerate(priors) if not math.isnan(prior)}
        return Answer("", for_white if side else -for_white, policy)
    return Answer("")
