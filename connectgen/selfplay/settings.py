"""Everything that decides which games are played, and nothing that does not."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from connectgen.core.numbers import choose_seed, whole_number
from connectgen.core.version import ENGINE_VERSION, FIRST_WITH_CLEANUP
from connectgen.games.spec import Rules
from connectgen.players.spec import HasPlayerSpec, PlayerSpec, parse_player

if TYPE_CHECKING:
    from connectgen.selfplay.openings import Openings

DEFAULT_GAMES = 100_000

OnePlayer = str | int | HasPlayerSpec
Players = OnePlayer | Iterable[OnePlayer] | None


@dataclass(frozen=True)
class Settings:
    """Game i is a function of these and i alone."""

    rules: Rules
    players_x: tuple[PlayerSpec, ...]
    players_o: tuple[PlayerSpec, ...]
    opening: int  # random plies, unless there are `openings`
    seed: int
    paired: bool = False  # games 2k and 2k + 1 share an opening, and the second swaps colours
    openings: "Openings | None" = None
    targets: bool = False
    forfeit: bool = False  # an outside engine that fails loses that game
    engine_version: int = ENGINE_VERSION  # an older one, to finish a folder that it began

    @property
    def players(self) -> tuple[PlayerSpec, ...]:
        return self.players_x + self.players_o

    @property
    def columns(self) -> frozenset[str]:
        """The optional columns of its games. The first engine wrote none."""
        opening = (self.opening or self.openings) and self.engine_version > 1
        wanted = {"opening": opening, "targets": self.targets}
        return frozenset(name for name in wanted if wanted[name])

    def for_engine(self, version: int) -> "Settings":
        """For resuming an older engine's folder, whose manifest names skills without `cleanup`."""
        if version >= FIRST_WITH_CLEANUP:
            return self
        x, o = (
            tuple(spec.with_keys(cleanup="true") for spec in side)
            for side in (self.players_x, self.players_o)
        )
        return replace(self, players_x=x, players_o=o, engine_version=version)

    def as_played(self, spec: PlayerSpec) -> PlayerSpec:
        return spec.with_keys(cleanup="false") if self.engine_version < FIRST_WITH_CLEANUP else spec


def default_player(rules: Rules) -> PlayerSpec:
    return parse_player(5 if rules.has_scorer else 1)


def make_settings(
    rules: Rules,
    player: Players = None,
    player_x: Players = None,
    player_o: Players = None,
    opening: int = 0,
    seed: int | None = None,
    openings: "Openings | None" = None,
    targets: bool = False,
) -> Settings:
    both = parse_players(player) or (default_player(rules),)
    return Settings(
        rules,
        parse_players(player_x) or both,
        parse_players(player_o) or both,
        whole_number("--opening", opening),
        choose_seed(seed),
        openings=openings,
        targets=bool(targets),
    )


def parse_players(players: Players) -> tuple[PlayerSpec, ...]:
    if players is None:
        return ()
    if isinstance(players, str) or not isinstance(players, Iterable):
        return (parse_player(players),)
    return tuple(map(parse_player, players))
