"""Which training rows to make, and which columns they get."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from connectgen.core.errors import UsageError
from connectgen.core.numbers import whole_number
from connectgen.core.rows import PADDING
from connectgen.engine.cells import vocabulary
from connectgen.games.spec import Rules
from connectgen.players.registry import player_class
from connectgen.players.spec import PlayerSpec, parse_player

TEXTS = ("text", "chat")
POSITIONS = ("positions", *TEXTS)  # the kinds that have a row for each position before a move
KINDS = ("positions", "tokens", "features", *TEXTS)
EXTRAS: dict[str, tuple[str, ...]] = {
    "positions": ("planes", "side", "margin", "ownership", "next", "scores"),
    "tokens": ("board", "legal", "side", "flips"),
}
RECORDED = "recorded"
WHOLE = (1.0,)
SPLIT_NAMES = {1: ("part",), 2: ("train", "test"), 3: ("train", "valid", "test")}


@dataclass(frozen=True)
class Recipe:
    """A row's ply is the number of moves before the row's own move."""

    kind: str = "positions"
    label: PlayerSpec | None = None
    min_ply: int | None = None  # None leaves the opening out of positions
    max_ply: int | None = None
    sample: int | None = None
    augment: bool = False
    seed: int = 0
    recorded: bool = False  # in place of a `label`, the targets that are stored with the games
    extras: tuple[str, ...] = ()
    vocab: str | None = None
    unique: bool = False
    symmetry: bool = False
    shares: tuple[float, ...] = WHOLE
    split_by: str = "game"
    shuffle: bool = False
    skip_unsolved: bool = False
    decisive: bool = False
    only_move: bool = False
    win_in: int | None = None
    template: str | None = None  # its text
    for_imitation: bool = False  # positions with their winning and threatened cells, any result

    @classmethod
    def parse(cls, label: Any = None, extras: Iterable[str] | str = (), **more: Any) -> "Recipe":
        recorded = isinstance(label, str) and label.strip().lower() == RECORDED
        words = re.findall(
            r"[^\s,]+", (extras if isinstance(extras, str) else ",".join(extras)).lower()
        )
        for name, least in (
            ("min_ply", 0),
            ("max_ply", 0),
            ("sample", 1),
            ("seed", 0),
            ("win_in", 1),
        ):
            if more.get(name) is not None:
                more[name] = whole_number("--" + name.replace("_", "-"), more[name], least)
        is_split = more.get("shares", WHOLE) != WHOLE and more.get("kind") != "tokens"
        more["split_by"] = (more.get("split_by") or ("both" if is_split else "game")).lower()
        more["unique"] = bool(more.get("unique") or more.get("symmetry"))
        player = None if label is None or recorded else parse_player(label)
        return cls(label=player, recorded=recorded, extras=tuple(dict.fromkeys(words)), **more)

    def check(self, rules: Rules, columns: Iterable[str]) -> None:
        """`columns` are the optional ones of the games."""
        if self.kind not in KINDS:
            raise UsageError(f"unknown kind {self.kind!r}: --as takes {', '.join(KINDS)}")
        if self.kind == "features" and not rules.line_length:
            raise UsageError(f"features are for connect games, not {rules.game}: use positions")
        self._check_options_fit_kind()
        if self.max_ply is not None and self.max_ply < (self.min_ply or 0):
            raise UsageError(f"--max-ply {self.max_ply} is below --min-ply {self.min_ply}")
        if self.vocab is not None:
            vocabulary(rules, self.vocab)
        if self.recorded and "targets" not in columns:
            raise UsageError(
                "--label recorded needs games that were made with --targets, in Parquet"
            )
        for extra in {"margin", "ownership"} & set(self.extras):
            if not rules.has_margin:
                raise UsageError(f"--with {extra} needs a game that is counted, not {rules.game}")
        if "scores" in self.extras and not (self.label and player_class(self.label).has_scores):
            raise UsageError(
                "--with scores needs a --label that scores every move, such as perfect"
            )
        if self.skip_unsolved and not (self.label and player_class(self.label).is_exact):
            raise UsageError("--skip-unsolved goes with --label perfect")
        self._check_filters()
        if self.is_text and "{rules}" in (self.template or "{rules}") and not rules.summary():
            raise UsageError(
                f"a prompt needs the rules of {rules.game}: define summary in its spec.py, or "
                "write them into a --template"
            )
        if self.split_by not in ("game", "position", "both"):
            raise UsageError(f"--split-by takes game, position or both, not {self.split_by!r}")
        if self.split_by != "game" and self.shares == WHOLE:
            raise UsageError("--split-by needs --split, such as --split 80,10,10")

    def _check_filters(self) -> None:
        if (self.decisive or self.only_move) and not (self.label or self.recorded):
            raise UsageError("--decisive and --only-move need a --label, such as perfect or master")
        if self.win_in and not (self.label and self.label.counts_plies):
            raise UsageError("--win-in needs --label perfect, which knows how long each win takes")

    def _check_options_fit_kind(self) -> None:
        for extra in self.extras:
            if extra not in (offered := EXTRAS.get(self.kind, ())):
                takes = ", ".join(offered) or "nothing"
                raise UsageError(
                    f"--with {extra} does not apply to {self.kind}, which takes {takes}"
                )
        by_ply = [*POSITIONS, "features"]
        given: dict[str, tuple[Any, Sequence[str]]] = {
            "--label": (self.label or self.recorded, POSITIONS),
            "--vocab": (self.vocab is not None, ["tokens"]),
            "--template": (self.template is not None, TEXTS),
            "--min-ply": (self.min_ply is not None, by_ply),
            "--max-ply": (self.max_ply is not None, by_ply),
            "--sample": (self.sample is not None, by_ply),
            f"--split-by {self.split_by}": (self.split_by != "game", by_ply),
        }
        for option, (used, kinds) in given.items():
            if used and self.kind not in kinds:
                raise UsageError(f"{option} applies to {', '.join(kinds)}, not to {self.kind}")

    @property
    def is_text(self) -> bool:
        return self.kind in TEXTS

    @property
    def needs_answers(self) -> bool:
        has_label = bool(self.label or self.recorded)
        return has_label and bool(self.is_text or self.decisive or self.only_move or self.win_in)

    @property
    def question(self) -> str:
        """What a prompt must ask, for the right answers to be right."""
        if self.win_in:
            return "Which move wins soonest?"
        if self.label and self.label.name == "perfect" and not self.label.counts_plies:
            return "Which move gives the largest final lead?"
        return "What is the best move?" if self.label or self.recorded else "What is the next move?"

    @property
    def padding(self) -> int:
        return 0 if self.vocab else PADDING

    def to_json(self) -> dict[str, Any]:
        """By the names of the command's options, for those that are not at their defaults."""
        options: dict[str, Any] = {
            "as": self.kind,
            "label": RECORDED if self.recorded else self.label and str(self.label),
            "with": ",".join(self.extras),
            "split": ",".join(f"{share:g}" for share in self.shares) if self.shares[1:] else None,
            "split-by": self.split_by if self.shares[1:] else None,
            "seed": self.seed or None,
        }
        plain = "vocab min_ply max_ply sample augment unique symmetry shuffle skip_unsolved"
        plain += " decisive only_move win_in template"
        options |= {name.replace("_", "-"): getattr(self, name) for name in plain.split()}
        return {key: value for key, value in options.items() if value or type(value) is int}


def parse_shares(text: str | None) -> tuple[float, ...]:
    if text is None:
        return WHOLE
    try:
        shares = tuple(float(share.strip().removesuffix("%")) for share in text.split(","))
    except ValueError:
        shares = ()
    if len(shares) not in (2, 3) or not all(share >= 0 for share in shares):
        raise UsageError(f"--split takes two or three percentages, such as 80,10,10, not {text!r}")
    if abs(sum(shares) - 100) > 1e-6:
        raise UsageError(f"the shares of --split add up to {sum(shares):g}, and must add up to 100")
    return shares
