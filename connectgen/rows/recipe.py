"""Which training rows to make, and which columns they get. Each option of `export` is defined here.

`--help` imports this, so it needs no numpy.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

from connectgen.core.errors import UsageError
from connectgen.core.numbers import numbers_in, whole_number
from connectgen.games.spec import Rules
from connectgen.players.spec import PlayerSpec, parse_player

TEXTS = ("text", "chat")
POSITIONS = ("positions", *TEXTS)  # the kinds that have a row for each position before a move
BY_PLY = (*POSITIONS, "features")
KINDS = ("positions", "tokens", "features", *TEXTS)
EXTRAS: dict[str, tuple[str, ...]] = {
    "positions": ("planes", "side", "margin", "ownership", "next", "scores"),
    "tokens": ("board", "legal", "side", "flips"),
}
_ALL_EXTRAS = "; ".join(f"for {kind}, {', '.join(names)}" for kind, names in EXTRAS.items())
RECORDED = "recorded"
WHOLE = (1.0,)
SPLIT_NAMES = {1: ("part",), 2: ("train", "test"), 3: ("train", "valid", "test")}


LONGEST = 9999  # more plies than any game has


class Span(NamedTuple):
    low: int
    high: int


class Option(NamedTuple):
    help: str
    metavar: str = ""  # none makes it a flag; it also says how a value is read: see `parse`
    kinds: tuple[str, ...] = KINDS  # that it applies to
    least: int = 0  # for a number
    flag: str = ""  # where that is not its name

    def parse(self, given: Any) -> Any:
        if self.metavar == "N":
            return whole_number(self.flag.replace("-", "_"), given, self.least)
        if self.metavar == "P":
            if not 0 < (shares := numbers_in(str(given)) or [0])[0] <= 1 or shares[1:]:
                raise UsageError(f"--{self.flag} takes a share above 0 and at most 1, not {given}")
            return shares[0]
        readers: dict[str, Callable[[Any], Any]] = {
            "": bool,
            "SPEC": parse_player,
            "NAMES": _words,
            "SHARES": _shares,
            "FILE": _template,
            "MIN:MAX": _span,
        }
        return readers.get(self.metavar, str.lower)(given)


def _option(default: Any, *definition: Any, **more: Any) -> Any:
    return field(default=default, metadata={"option": Option(*definition, **more)})


def _words(given: Iterable[str] | str) -> tuple[str, ...]:
    text = given if isinstance(given, str) else ",".join(given)
    return tuple(dict.fromkeys(re.findall(r"[^\s,]+", text.lower())))


def _shares(text: str) -> tuple[float, ...]:
    shares = numbers_in(text.replace("%", ""))
    if not shares or len(shares) not in (2, 3) or not all(share >= 0 for share in shares):
        raise UsageError(f"--split takes two or three percentages, such as 80,10,10, not {text!r}")
    if abs(sum(shares) - 100) > 1e-6:
        raise UsageError(f"the shares of --split add up to {sum(shares):g}, and must add up to 100")
    return tuple(shares)


def _span(given: Any) -> Span:
    """From `3:9`, `3:`, `:9` or `5`; or in Python from a pair, with None for an open end."""
    words = list(given) if isinstance(given, tuple | list) else str(given).split(":")
    ends = [
        None if each is None or not str(each).strip() else whole_number("depth", each)
        for each in words
    ]
    span = Span(ends[0] or 0, LONGEST if ends[-1] is None else ends[-1]) if ends else None
    if not span or ends[2:] or span.low > span.high:
        raise UsageError(f"--depth takes MIN:MAX, such as 3:9 or 5:, not {given!r}")
    return span


def _template(path: str) -> str:
    from connectgen.datasets.formats.text.prompts import read_template

    return read_template(Path(path))


@dataclass(frozen=True)
class Recipe:
    """A row's ply is the number of moves before the row's own move.

    A folder's parts are recognised by a digest of these in their order, so add new ones last.
    """

    kind: str = _option("positions", f"{', '.join(KINDS)}. Default: positions.", "KIND", flag="as")
    label: PlayerSpec | None = _option(
        None, "A player to judge each, or recorded.", "SPEC", POSITIONS
    )
    extras: tuple[str, ...] = _option((), f"More columns: {_ALL_EXTRAS}.", "NAMES", flag="with")
    shares: tuple[float, ...] = _option(WHOLE, "Such as 90,10 or 80,10,10.", "SHARES", flag="split")
    split_by: str = _option("game", "both (default), game (for tokens), position.", "WHAT", BY_PLY)
    seed: int = _option(0, "For --sample, --label and --shuffle (0).", "N")
    vocab: str | None = _option(None, "For tokens: othello-gpt.", "NAME", ("tokens",))
    min_ply: int | None = _option(None, "Default: the first ply after the opening.", "N", BY_PLY)
    max_ply: int | None = _option(None, "The last ply to take.", "N", BY_PLY)
    sample: int | None = _option(None, "Take N rows a game, at random.", "N", BY_PLY, least=1)
    augment: bool = _option(False, "Add rotations and mirror images.")
    unique: bool = _option(False, "Keep each position once.")
    symmetry: bool = _option(False, "Drop mirror images too.")
    shuffle: bool = _option(False, "Put the rows in random order.")
    skip_unsolved: bool = _option(False, "Leave out rows that are too hard for perfect.")
    decisive: bool = _option(False, "Only rows in which some move is wrong.")
    only_move: bool = _option(False, "Only rows with one right move.")
    win_in: int | None = _option(None, "Only rows whose fastest win takes N plies.", "N", least=1)
    template: str | None = _option(None, "A prompt with {rules}, {board} and so on.", "FILE", TEXTS)

    depth: Span | None = _option(None, "Only rows whose answer lies so many plies deep.", "MIN:MAX")
    max_chance: float | None = _option(None, "Only rows where a guess pays at most P.", "P")

    recorded: bool = False  # in place of a `label`, the targets that are stored with the games
    for_imitation: bool = False  # positions with their winning and threatened cells, any result

    @classmethod
    def parse(cls, **given: Any) -> "Recipe":
        """From options as users give them. None stands for the default."""
        if recorded := str(given.get("label")).strip().lower() == RECORDED:
            given["label"] = None
        own = {key: OPTIONS[key].parse(given[key]) for key in given if given[key] is not None}
        if "shares" in own and own.get("kind") != "tokens":
            own.setdefault("split_by", "both")
        own["unique"] = bool(own.get("unique") or own.get("symmetry"))
        return cls(**own, recorded=recorded)

    def _given(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        values = vars(self) | ({"label": RECORDED} if self.recorded else {})
        return {name: values[name] for name in OPTIONS if values[name] != getattr(Recipe, name)}

    def to_json(self) -> dict[str, Any]:
        """By the names of the command's options."""
        given = self._given() | {"kind": self.kind}
        given |= {"split_by": self.split_by} if self.shares != WHOLE else {}
        return {each.flag: _spelled(given[name]) for name, each in OPTIONS.items() if name in given}

    def check(self, rules: Rules, columns: Iterable[str]) -> None:
        """`columns` are the optional ones of the games."""
        if self.kind not in KINDS:
            raise UsageError(f"unknown kind {self.kind!r}: --as takes {', '.join(KINDS)}")
        if self.kind == "features" and not rules.line_length:
            raise UsageError(f"features are for connect games, not {rules.game}: use positions")
        for option in map(OPTIONS.__getitem__, self._given()):
            if self.kind not in option.kinds:
                raise UsageError(
                    f"--{option.flag} applies to {', '.join(option.kinds)}, not to {self.kind}"
                )
        for extra in self.extras:
            if extra not in (offered := EXTRAS.get(self.kind, ())):
                takes = ", ".join(offered) or "nothing"
                raise UsageError(
                    f"--with {extra} does not apply to {self.kind}, which takes {takes}"
                )
            if extra in ("margin", "ownership") and not rules.has_margin:
                raise UsageError(f"--with {extra} needs a game that is counted, not {rules.game}")
        if self.max_ply is not None and self.max_ply < (self.min_ply or 0):
            raise UsageError(f"--max-ply {self.max_ply} is below --min-ply {self.min_ply}")
        self._check_label(columns)
        if self.is_text and "{rules}" in (self.template or "{rules}") and not rules.summary():
            raise UsageError(
                f"a prompt needs the rules of {rules.game}: define summary in its spec.py, or "
                "write them into a --template"
            )
        if self.split_by not in ("game", "position", "both"):
            raise UsageError(f"--split-by takes game, position or both, not {self.split_by!r}")
        if self.split_by != "game" and self.shares == WHOLE:
            raise UsageError("--split-by needs --split, such as --split 80,10,10")

    def _check_label(self, columns: Iterable[str]) -> None:
        if self.recorded and "targets" not in columns:
            raise UsageError(
                "--label recorded needs games that were made with --targets, in Parquet"
            )
        if "scores" in self.extras and self.recorded:
            raise UsageError(
                "--label recorded has a value and a policy, but no scores: leave out "
                "--with scores, or give a --label that scores every move, such as mcts"
            )
        if "scores" in self.extras and not (self.label and self.label.kind.has_scores):
            raise UsageError("--with scores needs a --label that scores every move, such as mcts")
        if self.skip_unsolved and not (self.label and self.label.kind.is_exact):
            raise UsageError("--skip-unsolved goes with --label perfect")
        if (self.decisive or self.only_move or self.max_chance) and not (
            self.label or self.recorded
        ):
            raise UsageError(
                "--decisive, --only-move and --max-chance need a --label, such as mcts"
            )
        if (self.win_in or self.depth) and not (self.label and self.label.counts_plies):
            raise UsageError(
                f"--{'win-in' if self.win_in else 'depth'} needs --label perfect, without "
                "margin=true: no other label knows how long each win takes"
            )

    @property
    def is_text(self) -> bool:
        return self.kind in TEXTS

    @property
    def has_filters(self) -> bool:
        return any((self.decisive, self.only_move, self.win_in, self.depth, self.max_chance))

    @property
    def needs_answers(self) -> bool:
        has_label = bool(self.label or self.recorded)
        return has_label and (self.is_text or self.has_filters)

    @property
    def question(self) -> str:
        """What a prompt must ask, for the right answers to be right."""
        if self.win_in:
            return "Which move wins soonest?"
        if self.label and self.label.name == "perfect" and not self.label.counts_plies:
            return "Which move gives the largest final lead?"
        return "What is the best move?" if self.label or self.recorded else "What is the next move?"


OPTIONS: dict[str, Option] = {
    each.name: option._replace(flag=option.flag or each.name.replace("_", "-"))
    for each in fields(Recipe)
    if (option := each.metadata.get("option"))
}


def _spelled(value: Any) -> Any:
    if isinstance(value, Span):
        return f"{value.low}:{value.high}".removesuffix(str(LONGEST))
    if isinstance(value, tuple):
        return ",".join(each if isinstance(each, str) else f"{each:g}" for each in value)
    return value if isinstance(value, int | float) else str(value)
