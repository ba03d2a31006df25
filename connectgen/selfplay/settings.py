"""The settings of self-play: all that decides which games are played, and nothing that does not.

The command line imports this for `--help`, so it must import neither numpy nor numba.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from connectgen.core.numbers import choose_seed, whole_number
from connectgen.core.version import ENGINE_VERSION, VERSION
from connectgen.games.spec import Rules
from connectgen.players.spec import HasPlayerSpec, PlayerSpec, parse_player

if TYPE_CHECKING:
    from connectgen.datasets.manifest import Manifest
    from connectgen.selfplay.given_openings import Openings

DEFAULT_GAMES = 100_000

OnePlayer = str | int | HasPlayerSpec
Players = OnePlayer | Iterable[OnePlayer] | None


@dataclass(frozen=True)
class Settings:
    """What to play, and who plays it. Game i is a function of these and i alone."""

    rules: Rules
    players_x: tuple[PlayerSpec, ...]  # each game draws one of a side's players at random
    players_o: tuple[PlayerSpec, ...]
    opening: int  # random plies, unless there are `openings`
    seed: int
    paired: bool = False  # games 2k and 2k + 1 share an opening, and the second swaps colours
    openings: "Openings | None" = None  # given by the user, and taken in turn
    targets: bool = False  # record the value and the policy of each search
    forfeit: bool = False  # an outside engine that fails loses that game
    balancer: PlayerSpec | None = None  # openings are drawn again until it finds them about level
    redrawn: bool = False  # a default opening, drawn again unless it leaves X to start a turn
    tailored: bool = True  # compile the skills' loop for these very rules, which changes no game

    @property
    def players(self) -> tuple[PlayerSpec, ...]:
        """The players of both sides."""
        return self.players_x + self.players_o

    @property
    def thinkers(self) -> tuple[PlayerSpec, ...]:
        """The players, and the balancer if there is one."""
        return (*self.players, self.balancer) if self.balancer else self.players

    @property
    def game_seconds(self) -> float:
        """A rough cost of one game. Sizes follow from it, so it must never come from a clock."""
        slowest = max(spec.kind.move_seconds(spec, self.rules) for spec in self.thinkers)
        return self.rules.max_plies * slowest

    @property
    def games_at_once(self) -> tuple[int, int]:
        """The fewest and the most games that the players want in flight, to batch positions."""
        return max(spec.kind.games_at_once(spec) for spec in self.thinkers)

    @property
    def longest_opening(self) -> int:
        """The most plies of a game that no player chooses."""
        return self.openings.longest if self.openings else self.opening

    @property
    def columns(self) -> frozenset[str]:
        """The optional columns of its games."""
        wanted = {"opening": self.opening or self.openings, "targets": self.targets}
        return frozenset(name for name in wanted if wanted[name])

    def manifest(self, games: range) -> "Manifest":
        """Return the manifest of a dataset of these games."""
        from connectgen.datasets.manifest import Manifest, Run  # which brings in numpy

        run = Run(
            version=VERSION,
            engine_version=ENGINE_VERSION,
            seed=self.seed,
            start=games.start,
            count=len(games),
            players_x=tuple(map(str, self.players_x)),
            players_o=tuple(map(str, self.players_o)),
            opening=self.longest_opening,
            paired=self.paired,
            openings=self.openings.digest if self.openings else "",
            targets=self.targets,
            balancer=str(self.balancer or ""),
            redrawn=self.redrawn,
        )
        return Manifest(len(games), self.rules, (run,))


def default_player(rules: Rules) -> PlayerSpec:
    """Return the best skill that a game has: 5, or 1 if it cannot score its moves."""
    return parse_player(5 if rules.has_scorer else 1)


def make_settings(
    rules: Rules,
    player: Players = None,
    player_x: Players = None,
    player_o: Players = None,
    opening: int = 0,
    seed: int | None = None,
    targets: bool = False,
) -> Settings:
    """Return settings from what a user wrote. `player` plays any side without one of its own."""
    both = parse_players(player, rules) or (default_player(rules),)
    return Settings(
        rules,
        parse_players(player_x, rules) or both,
        parse_players(player_o, rules) or both,
        whole_number("opening", opening),
        choose_seed(seed),
        targets=bool(targets),
    )


def parse_players(players: Players, rules: Rules) -> tuple[PlayerSpec, ...]:
    """Read no player, one, or several, as users write them."""
    if players is None:
        return ()
    if isinstance(players, str) or not isinstance(players, Iterable):
        players = [players]
    return tuple(parse_player(each, rules) for each in players)
