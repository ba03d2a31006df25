"""A Go record's komi and result, in points, from the ways in which servers write them."""

import math
import re
from contextlib import suppress
from typing import NamedTuple

from connectgen.core.batch import COUNTED, FORFEIT, NO_RESULT, RESIGNED, TIME, UNFINISHED, UNSAID
from connectgen.games.transcripts import NoGame

ABSURD_KOMI = 100
# The Fox server writes hundredths. Chinese rules count in stones, each of which is two points.
_HUNDREDTHS: dict[float, float] = {550: 5.5, 650: 6.5, 700: 7.0, 750: 7.5}
_STONES = {275: 5.5, 325: 6.5, 350: 7.0, 375: 7.5, 2.75: 5.5, 3.25: 6.5, 3.75: 7.5}
_RESULT = re.compile(
    r"([BW])(?:lack|hite)?(?: ?\+ *| w[io]ns?(?: by| on)? *|$)(?:(\d{1,4}(?:[.,]\d+)?)|([RTF]))?",
    re.IGNORECASE,
)
_ENDS = {"R": RESIGNED, "T": TIME, "F": FORFEIT}


class Komi(NamedTuple):
    points: float
    unit: int = 1  # the points in each unit of the record's margin


class Result(NamedTuple):
    result: int
    end: int
    margin: float


NONE_GIVEN = Result(NO_RESULT, UNFINISHED, math.nan)


def read_komi(root: dict[str, str], default: float, own: bool) -> Komi:
    """`root` has the first node's texts. A record that is connectgen's `own` may have any komi."""
    text = root.get("KM", "")
    if not text:
        return Komi(default)
    written = math.nan
    with suppress(ValueError):
        written = float(text.replace(",", "."))
    if not math.isfinite(written):
        raise NoGame(f"its komi, {text[:20]!r}, is not a number")
    if own and abs(written) <= 1000:
        return Komi(written)
    if written in _STONES:
        return Komi(_STONES[written], 2)
    if written in _HUNDREDTHS:
        return Komi(_HUNDREDTHS[written])
    from_fox = "foxwq" in root.get("AP", "")
    if abs(written) >= (25 if from_fox else ABSURD_KOMI):
        raise NoGame(f"its komi, {text[:20]}, is absurd in points, and in no server's known units")
    return Komi(written, 2 if from_fox and not written and root.get("RU") == "Chinese" else 1)


def read_result(text: str, komi: Komi) -> Result | None:
    """None if it says something that cannot be understood."""
    if text.lower() in ("0", "draw", "jigo"):
        return Result(0, COUNTED, 0.0)
    if text.lower() in ("", "void", "unknown") or text.startswith("?"):
        return NONE_GIVEN
    if not (found := _RESULT.match(text)):
        return None
    winner = 1 if found[1] in "Bb" else -1
    if found[2]:
        margin = winner * komi.unit * float(found[2].replace(",", "."))
        halves = 2 * margin, 2 * (margin + komi.points)
        if margin and any(abs(each - round(each)) < 1e-3 for each in halves):
            return Result(winner, COUNTED, margin)
    return Result(winner, _ENDS.get((found[3] or "").upper(), UNSAID), math.nan)
