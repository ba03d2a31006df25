"""The table of players, and the specs that name them.

A *spec* is written `name:key=value,...`, as in `mcts:sims=200`. `parse_player` checks one against
`PLAYERS`, and gives a `PlayerSpec`, which is small enough to send to a worker. This module imports
no player, so that `--help` stays quick.
"""

import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

from connectgen.core.errors import UsageError
from connectgen.core.numbers import SKILLS
from connectgen.core.version import OLDEST_ENGINE
from connectgen.players.identity import (
    MASTER_EDITION,
    SHIPPED_TABLE,
    checked_weights,
    file_digest,
    require_edition,
    shipped_digest,
    shipped_file,
)
from connectgen.players.keys import Choice, Key, Number, Text, read_value, spell_value, split_pairs

if TYPE_CHECKING:
    from connectgen.games.spec import Rules
    from connectgen.players.interface import Player

PATTERN_NODES = 20_000  # `master`'s default, where it plays by patterns
ALIASES = {"random": "1", "expert": "5"}

# Keys that several players share.
_SWITCH = Choice(["false", "true"], default="false")
_TEMPERATURE = Number(float, 0, 100, default=0.0)
_MODE = Choice(["best", "worst"], default="best")
_DOTTED_NAME = r"\w+(\.\w+)+"

# The keys of each kind of player, in the order in which they are spelled.
_COMMON = {"epsilon": Number(float, 0, 1, default=0.0), "name": Text("some text", default="")}
_SEARCH = {"depth": Number(int, 1, 64, default=4, always_spelled=True), "contact": _SWITCH}
_MCTS = {
    "sims": Number(int, 1, 10_000_000, default=1000, always_spelled=True),
    "temperature": _TEMPERATURE,
}
_MASTER = {
    "edition": Choice([MASTER_EDITION], default=MASTER_EDITION, always_spelled=True),
    "nodes": Number(int, 1, 10**12, default=0),  # `for_rules` puts the game's default in for 0
    "temperature": _TEMPERATURE,
    "path": Text("a file from train patterns or train net", default=""),
    "weights": Text("the start of the shipped file's SHA-256", default=""),
}
_PERFECT = {"nodes": Number(int, 1, 10**15, default=100_000_000), "margin": _SWITCH}
_NET = {
    "fn": Text("MODULE.NAME", _DOTTED_NAME, default=""),
    "path": Text("an ONNX file", default=""),
    "sims": Number(int, 0, 10_000_000, default=32, always_spelled=True),
    "noise": Number(float, 0, 100, default=0.0),
    "temperature": _TEMPERATURE,
    "batch": Number(int, 1, 65_536, default=256, never_spelled=True),
    "device": Choice(["cpu", "cuda"], default="cpu", never_spelled=True),
}
_QTABLE = {"path": Text("a model file from train", default=""), "mode": _MODE}
_MLP = {"path": Text("a model file from train"), "mode": _MODE}
_ENGINE = {"cmd": Text("a command"), "timeout": Number(float, 0.01, 1_000_000, default=60.0)}
_GOMOCUP = {
    **_ENGINE,
    "nodes": Number(int, 0, 10**15, default=0),
    "ms": Number(int, 0, 1_000_000_000, default=0),
}


class Entry(NamedTuple):
    """A kind of player. Its class refuses the games that it cannot play, and says what it gives."""

    home: str  # its `Player`, as MODULE:CLASS in this package; imported only when it is needed
    keys: Mapping[str, Key]
    uses_scorer: bool = False  # so a corrected scorer changes its games
    varied_by: tuple[str, ...] = ()  # the keys which, at 1 or more, vary its games enough


PLAYERS = {
    **{skill: Entry("skill:Skill", {}, uses_scorer=skill != "1") for skill in (*SKILLS, "shuffle")},
    "alphabeta": Entry("search.alphabeta:AlphaBeta", _SEARCH, uses_scorer=True),
    "minimax": Entry("search.alphabeta:AlphaBeta", _SEARCH, uses_scorer=True),
    "mcts": Entry("search.mcts:Mcts", _MCTS, uses_scorer=True, varied_by=("temperature",)),
    "master": Entry("master.player:Master", _MASTER),
    "perfect": Entry("search.perfect:Perfect", _PERFECT),
    "net": Entry("net:Network", _NET, varied_by=("noise", "temperature")),
    "qtable": Entry("classic:QTable", _QTABLE),
    "mlp": Entry("classic:Mlp", _MLP),
    "gtp": Entry("outside.gtp:Gtp", _ENGINE),
    "gomocup": Entry("outside.gomocup:Gomocup", _GOMOCUP),
    "program": Entry("outside.program:Program", _ENGINE),
    "python": Entry("python:PythonPolicy", {"fn": Text("MODULE.NAME", _DOTTED_NAME)}),
    "human": Entry("", {}),
}


@dataclass(frozen=True)
class PlayerSpec:
    """A checked spec with every key filled in. `str()` gives its canonical spelling."""

    name: str
    settings: tuple[tuple[str, Any], ...]  # each key with its value
    digest: str = ""  # SHA-256 of the model file, for a player that has one
    # A function that was given from Python, in place of the one that the key `fn` would import.
    function: Callable[..., Any] | None = field(default=None, hash=False)
    has_network: bool = False

    def for_rules(self, rules: "Rules") -> "PlayerSpec":
        """Return the spec with what depends on the game settled: `master`'s weights and nodes.

        Every worker calls this again before it plays, and so refuses a `master` unlike its own.
        """
        if self.name != "master":
            return self
        require_edition(self["edition"])
        file = Path(self["path"]) if self["path"] else shipped_file(rules)
        has_network = file is not None and file.suffix.lower() == ".onnx"
        default_nodes = rules.teaching.nodes if has_network else PATTERN_NODES
        digest = self.digest
        weights = ""
        if file and not self["path"]:
            digest = shipped_digest(file)
            weights = checked_weights(digest, self["weights"])
        settled = self.with_keys(nodes=self["nodes"] or default_nodes, weights=weights)
        return replace(settled, digest=digest, has_network=has_network)

    def __getitem__(self, key: str) -> Any:
        """Return the value of one of its keys."""
        return dict(self.settings)[key]

    def _sets_any(self, *keys: str) -> bool:
        """Return whether it has one of these keys, with a value that is not zero or empty."""
        return any(value for key, value in self.settings if key in keys)

    @property
    def kind(self) -> "type[Player]":
        """The class that plays it, which is imported here."""
        home = PLAYERS[self.name].home
        if not home:
            raise UsageError("a human can only be a player in: connectgen play")
        if self.name == "master" and self.has_network:
            home = "master.network:NetworkMaster"
        kind: type[Player] = pkgutil.resolve_name(f"{__package__}.{home}")
        return kind

    @property
    def is_built_in(self) -> bool:
        """Whether it needs no network, and no file, function or program of the user's."""
        return not (self.has_network or self._sets_any("cmd", "fn", "path"))

    @property
    def digit(self) -> int:
        """The skill digit that files record, which is 0 for any player but a plain skill."""
        return int(self.name) if self.name in SKILLS and not self["epsilon"] else 0

    @property
    def runs_users_code(self) -> bool:
        """Whether it calls a user's function, which may be unsafe in threads or after a fork."""
        return self._sets_any("fn")

    @property
    def is_outside(self) -> bool:
        """Whether it is an engine that runs as a program of its own."""
        return self._sets_any("cmd")

    @property
    def has_noise(self) -> bool:
        """Whether a key tells it to stray from the move that it finds best."""
        return self._sets_any("epsilon", "noise", "temperature")

    @property
    def counts_plies(self) -> bool:
        """Whether it knows exactly how long every win takes."""
        return self.name == "perfect" and self["margin"] == "false"

    def __player_spec__(self) -> "PlayerSpec":
        """Return itself, so that `parse_player` accepts a spec that is parsed already."""
        return self

    @property
    def label(self) -> str:
        """The name by which tables and the `player_x` and `player_o` columns show it."""
        return self["name"] or str(self)

    def with_keys(self, **values: Any) -> "PlayerSpec":
        """Return a copy with these values, unchecked. Keys that it does not have are ignored."""
        settings = tuple((key, values.get(key, old)) for key, old in self.settings)
        return replace(self, settings=settings)

    def seats(self) -> list["PlayerSpec"]:
        """Return five equally likely players: the skills for `shuffle`, or else itself."""
        return [replace(self, name=skill) if self.name == "shuffle" else self for skill in SKILLS]

    def __str__(self) -> str:
        """Spell it as files record it. A model is named by its digest, since paths differ."""
        keys = {**PLAYERS[self.name].keys, **_COMMON}
        pairs = [
            f"sha256={self.digest}" if key == "path" else f"{key}={spell_value(value)}"
            for key, value in self.settings
            if keys[key].always_spelled or value != keys[key].default
            if not keys[key].never_spelled
        ]
        return f"{self.name}:{','.join(pairs)}" if pairs else self.name


@runtime_checkable
class HasPlayerSpec(Protocol):
    """An object that may be given wherever a player is asked for."""

    def __player_spec__(self) -> PlayerSpec:
        """Return the spec of the player that it stands for."""


def parse_player(spec: str | int | HasPlayerSpec, rules: "Rules | None" = None) -> PlayerSpec:
    """Read a player as users write it. With `rules`, also settle what depends on the game."""
    parsed = spec.__player_spec__() if isinstance(spec, HasPlayerSpec) else _parse(str(spec))
    return parsed.for_rules(rules) if rules else parsed


def _parse(text: str) -> PlayerSpec:
    """Read `name:key=value,...`, where the name may be an alias, in any case."""
    written, _, pairs = text.partition(":")
    name = written.strip().lower()
    name = ALIASES.get(name, name)
    if name not in PLAYERS:
        raise UsageError(
            f"unknown player {written!r}: choose from {', '.join([*PLAYERS, *ALIASES])}"
        )
    return make_spec(name, split_pairs(name, pairs))


def make_spec(name: str, given: dict[str, str]) -> PlayerSpec:
    """Make a spec from the text of some of its keys, and take the digest of any model file."""
    keys = {**PLAYERS[name].keys, **_COMMON}
    for key in given:
        if key not in keys:
            cure = "; put a cmd that holds a comma in double quotes" if "cmd" in given else ""
            raise UsageError(f"player {name} has no key {key!r}: it takes {', '.join(keys)}{cure}")
    settings = {key: read_value(name, key, keys[key], given.get(key)) for key in keys}
    if name == "net" and ("fn" in given) == ("path" in given):
        raise UsageError("player net needs either fn=MODULE.NAME or path=FILE.onnx")
    digest = ""
    if "path" in given:
        path = Path(given["path"]).expanduser()
        digest = file_digest(path)
        settings["path"] = str(path.absolute())  # workers may start in another folder
    elif name == "qtable":
        digest = shipped_digest(SHIPPED_TABLE)
    return PlayerSpec(name, tuple(settings.items()), digest, has_network=name == "net")


def oldest_engine(rules: "Rules", players: Iterable[str]) -> int:
    """Return the first ENGINE_VERSION in which these players played the games that they do today.

    They are spelled as in a manifest, which may also name players that are not in the table.
    """
    scored = {name for name, entry in PLAYERS.items() if entry.uses_scorer}
    if any(player.partition(":")[0] in scored for player in players):
        return max(OLDEST_ENGINE, rules.scorer_since)
    return OLDEST_ENGINE
