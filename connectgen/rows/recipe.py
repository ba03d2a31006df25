"""Which training rows to make, and which columns they get. Each option of `export` is defined here.

`--help` imports this, so it needs no numpy.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

from connectgen.core.errors import Argument, UsageError
from connectgen.core.numbers import whole_number
from connectgen.games.spec import Rules
from connectgen.players.spec import PlayerSpec, parse_player
from connectgen.rows import options
from connectgen.rows.options import Option, Span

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
WHOLE = (1.0,)  # `Recipe.shares` where the rows are not split
SPLIT_NAMES = {1: ("part",), 2: ("train", "test"), 3: ("train", "valid", "test")}


def _option(default: Any, *definition: Any, **more: Any) -> Any:
    """Return a field of the recipe that users can set. The other arguments are an `Option`'s."""
    return field(default=default, metadata={"option": Option(*definition, **more)})


@dataclass(frozen=True)
class Recipe:
    """The options of an export. A row's ply is the number of moves before the row's own move.

    A folder's parts are recognised by a digest of the options in this order, so add new ones last.
    """

    kind: str = _option(
        "positions", f"{', '.join(KINDS)}. Default: positions.", "KIND", str.lower, flag="as"
    )
    label: PlayerSpec | None = _option(
        None, "A player to judge each, or recorded.", "SPEC", parse_player, POSITIONS
    )
    extras: tuple[str, ...] = _option(
        (), f"More columns: {_ALL_EXTRAS}.", "NAMES", options.read_words, flag="with"
    )
    shares: tuple[float, ...] = _option(
        WHOLE, "Such as 90,10 or 80,10,10.", "SHARES", options.read_shares, flag="split"
    )
    split_by: str = _option(
        "game", "both (default), game (for tokens), position.", "WHAT", str.lower, BY_PLY
    )
    seed: int = _option(
        0, "For --sample, --label and --shuffle (0).", "N", partial(whole_number, "seed")
    )
    vocab: str | None = _option(None, "For tokens: othello-gpt.", "NAME", str.lower, ("tokens",))
    min_ply: int | None = _option(
        None,
        "Default: the first ply after the opening.",
        "N",
        partial(whole_number, "min_ply"),
        BY_PLY,
    )
    max_ply: int | None = _option(
        None, "The last ply to take.", "N", partial(whole_number, "max_ply"), BY_PLY
    )
    sample: int | None = _option(
        None,
        "Take N rows a game, at random.",
        "N",
        partial(whole_number, "sample", least=1),
        BY_PLY,
    )
    augment: bool = _option(False, "Add rotations and mirror images.")
    unique: bool = _option(False, "Keep each position once.")
    symmetry: bool = _option(False, "Drop mirror images too.")
    shuffle: bool = _option(False, "Put the rows in random order.")
    skip_unsolved: bool = _option(False, "Leave out rows that are too hard for perfect.")
    decisive: bool = _option(False, "Only rows in which some move is wrong.")
    only_move: bool = _option(False, "Only rows with one right move.")
    win_in: int | None = _option(
        None,
        "Only rows whose fastest win takes N plies.",
        "N",
        partial(whole_number, "win_in", least=1),
    )
    template: str | None = _option(
        None, "A prompt with {rules}, {board} and so on.", "FILE", options.read_template, TEXTS
    )
    depth: Span | None = _option(
        None, "Only rows whose answer lies so many plies deep.", "MIN:MAX", options.read_depths
    )
    max_chance: float | None = _option(
        None, "Only rows where a guess pays at most P.", "P", options.read_chance
    )

    recorded: bool = False  # in place of a `label`, use the searches that are stored with the games
    # For `train mlp`: add the cells that would complete a line, and keep games that have no result.
    for_imitation: bool = False

    @classmethod
    def parse(cls, **given: Any) -> "Recipe":
        """Make a recipe from options as users give them. None stands for the default."""
        recorded = str(given.get("label")).strip().lower() == RECORDED
        if recorded:
            del given["label"]
        values = {key: OPTIONS[key].read(given[key]) for key in given if given[key] is not None}
        if "shares" in values and values.get("kind") != "tokens":
            values.setdefault("split_by", "both")
        if values.get("symmetry"):
            values["unique"] = True
        return cls(**values, recorded=recorded)

    def _given(self) -> dict[str, Any]:
        """Return the options that are not at their defaults."""
        values = vars(self).copy()
        if self.recorded:
            values["label"] = RECORDED
        return {name: values[name] for name in OPTIONS if values[name] != getattr(Recipe, name)}

    def to_json(self) -> dict[str, Any]:
        """Return the options that a manifest records, by their flags."""
        given = self._given()
        given["kind"] = self.kind
        if self.is_split:
            given["split_by"] = self.split_by
        return {
            option.flag: options.spelled(given[name])
            for name, option in OPTIONS.items()
            if name in given
        }

    def check(self, rules: Rules, columns: Iterable[str]) -> None:
        """Refuse options that do not fit each other, the rules or the games' optional `columns`."""
        self._check_kind(rules)
        if self.max_ply is not None and self.max_ply < (self.min_ply or 0):
            raise UsageError(
                Argument("max_ply", self.max_ply), " is below ", Argument("min_ply", self.min_ply)
            )
        self._check_label(columns)
        states_rules = not self.template or "{rules}" in self.template
        if self.is_text and states_rules and not rules.summary():
            raise UsageError(
                f"a prompt needs the rules of {rules.game}: define summary in its spec.py, or "
                "write them into a ",
                Argument("template"),
            )
        split_by = Argument("split_by")
        if self.split_by not in ("game", "position", "both"):
            raise UsageError(split_by, f" takes game, position or both, not {self.split_by!r}")
        if self.split_by != "game" and not self.is_split:
            raise UsageError(
                split_by, " needs ", Argument("split"), ", such as ", Argument("split", "80,10,10")
            )

    def _check_kind(self, rules: Rules) -> None:
        """Refuse an unknown kind, and any option or extra column that this one does not have."""
        kind = self.kind
        if kind not in KINDS:
            raise UsageError(
                f"unknown kind {kind!r}: ", Argument("kind"), f" takes {', '.join(KINDS)}"
            )
        if kind == "features" and not (rules.line_length and rules.alternates):
            raise UsageError(f"features are for plain connect games, not {rules}: use positions")
        for name in self._given():
            kinds = OPTIONS[name].kinds
            if kinds and kind not in kinds:
                raise UsageError(Argument(name), f" applies to {', '.join(kinds)}, not to {kind}")
        offered = EXTRAS.get(kind, ())
        for extra in self.extras:
            asked = Argument("extra", extra)
            if extra not in offered:
                takes = ", ".join(offered) or "nothing"
                raise UsageError(asked, f" does not apply to {kind}, which takes {takes}")
            if extra in ("margin", "ownership") and not rules.has_margin:
                raise UsageError(asked, f" needs a game that is counted, not {rules.game}")

    def _check_label(self, columns: Iterable[str]) -> None:
        """Refuse a column or a filter that needs more than the label knows."""
        label = Argument("label")
        recorded = Argument("label", RECORDED)
        perfect = Argument("label", "perfect")
        if self.recorded and "targets" not in columns:
            raise UsageError(
                recorded,
                " needs games that were made with ",
                Argument("targets", True),
                ", in Parquet",
            )
        if "scores" in self.extras and not (self.label and self.label.kind.has_scores):
            scores = Argument("extra", "scores")
            a_scorer = (" a ", label, " that scores every move, such as mcts")
            if self.recorded:
                fault = " has a value and a policy, but no scores: leave out "
                raise UsageError(recorded, fault, scores, ", or give", *a_scorer)
            raise UsageError(scores, " needs", *a_scorer)
        if self.skip_unsolved and not (self.label and self.label.kind.is_exact):
            raise UsageError(Argument("skip_unsolved"), " goes with ", perfect)
        if (self.decisive or self.only_move or self.max_chance) and not self.has_label:
            filters = (
                Argument("decisive"),
                ", ",
                Argument("only_move"),
                " and ",
                Argument("max_chance"),
            )
            raise UsageError(*filters, " need a ", label, ", such as mcts")
        if (self.win_in or self.depth) and not (self.label and self.label.counts_plies):
            raise UsageError(
                Argument("win_in" if self.win_in else "depth"),
                " needs ",
                perfect,
                ", without margin=true: no other label knows how long each win takes",
            )

    @property
    def is_text(self) -> bool:
        """Whether the rows are tasks for a language model."""
        return self.kind in TEXTS

    @property
    def is_split(self) -> bool:
        """Whether the rows are divided into a training share and held-out ones."""
        return self.shares != WHOLE

    @property
    def share_names(self) -> tuple[str, ...]:
        """The name of each share, as it is in the names of files."""
        return SPLIT_NAMES[len(self.shares)]

    @property
    def has_label(self) -> bool:
        """Whether the rows are labelled, by a player or by the recorded searches."""
        return bool(self.label or self.recorded)

    @property
    def has_filters(self) -> bool:
        """Whether rows are kept or dropped by what their label says."""
        return any((self.decisive, self.only_move, self.win_in, self.depth, self.max_chance))

    @property
    def needs_answers(self) -> bool:
        """Whether each row's right moves must be found, for a task or for a filter."""
        return self.has_label and (self.is_text or self.has_filters)

    @property
    def question(self) -> str:
        """What a prompt must ask, for the right answers to be right."""
        if self.win_in:
            return "Which move wins soonest?"
        if self.label and self.label.name == "perfect" and not self.label.counts_plies:
            return "Which move gives the largest final lead?"
        return "What is the best move?" if self.has_label else "What is the next move?"


# By the name of its field, each option with its flag filled in.
OPTIONS: dict[str, Option] = {
    each.name: option._replace(flag=option.flag or each.name.replace("_", "-"))
    for each in fields(Recipe)
    if (option := each.metadata.get("option"))
}
