"""`gtp`: an engine of Go, Othello or Hex that speaks the Go Text Protocol, version 2."""

import logging
import re

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.games.spec import Rules
from connectgen.players.outside import katago
from connectgen.players.outside.player import Answer, OutsidePlayer
from connectgen.players.outside.process import EngineProcess
from connectgen.players.spec import PlayerSpec

COLOURS = ("black", "white")
CLEANUP, STATUS = "kgs-genmove_cleanup", "final_status_list"

log = logging.getLogger(__name__)


def exchange(process: EngineProcess, command: str, may_refuse: bool = False) -> str | None:
    """The answer's lines, or None for a refusal. Banners and progress before it are skipped."""
    process.send(command)
    answer: list[str] = []
    for line in process.replies(command):
        if answer and not line:
            break
        if answer or re.match(r"[=?](?![=?])", line):
            answer.append(line)
    if answer[0][0] == "?" and not may_refuse:
        raise process.failure(f"answered {command!r} with {answer[0][:80]!r}")
    return "\n".join(answer)[1:].strip() if answer[0][0] == "=" else None


class Gtp(OutsidePlayer):
    searches = True
    farewell = "quit"

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        if not rules.gtp_setup():
            raise UsageError(
                f"a gtp engine plays go on square boards, othello or hex, not {rules}: "
                "program:cmd= serves any game"
            )
        super().__init__(spec, rules, stop)
        self.illegal_hint = ": check its ko and suicide settings" * rules.has_cleanup
        self.commands: dict[str, bool] = {}
        self.signs: list[int] = []  # by side, what turns KataGo's values into the mover's
        self.warned = False

    def has_opinion(self) -> bool:
        return self.rules.has_cleanup and self._knows(katago.SEARCH)

    def ask(self, moves: list[int], legal: Array, opinion: bool) -> Answer:
        if self.rules.forced_pass and legal[-1]:
            return Answer("pass")  # some engines pass by themselves, and refuse to be asked
        if opinion and self.has_opinion():
            answer = self._analysed(moves)
        else:
            answer = Answer(self._generate("genmove", moves).partition("\n")[0])
        if self.rules.has_cleanup and answer.move.lower() == "pass":
            answer = answer._replace(move=self._instead_of_passing(moves))
        name = "swap" if answer.move.lower() == "swap-pieces" else answer.move
        self._note(moves, name)
        return answer._replace(move=name)

    def _say(self, command: str, may_refuse: bool = False) -> str:
        return exchange(self.process, command, may_refuse) or ""

    def _knows(self, command: str) -> bool:
        if command not in self.commands:
            self.commands[command] = self._say(f"known_command {command}", True).lower() == "true"
        return self.commands[command]

    def _generate(self, verb: str, moves: list[int], more: str = "") -> str:
        self._set_board(moves)
        self.known = None
        return self._say(f"{verb} {COLOURS[len(moves) & 1]}{more}")

    def _set_board(self, moves: list[int]) -> None:
        known = self.known
        if known is None or known != moves[: len(known)]:
            known = []
            for command in self.rules.gtp_setup():
                self._say(command)
        for ply in range(len(known), len(moves)):
            name = self.rules.move_name(moves[ply]).replace("swap", "swap-pieces")
            # An engine that makes forced passes by itself may refuse to be told of one.
            self._say(f"play {COLOURS[ply & 1]} {name}", name == "pass" and self.rules.forced_pass)
        self.known = moves

    def _note(self, moves: list[int], name: str) -> None:
        try:
            self.known = [*moves, self.rules.parse_move(name)]
        except UsageError:
            self.known = None

    def _analysed(self, moves: list[int]) -> Answer:
        self.signs = self.signs or self._points_of_view()
        side = len(moves) & 1
        found = katago.read_search(self.rules, self._generate(katago.SEARCH, moves, katago.AT_END))
        if found.policy:
            return found._replace(value=found.value * self.signs[side])
        # A search of one visit reports nothing, and its opinion is the network's own.
        self.known = moves if found.move != "resign" and self._say("undo") == "" else None
        self._set_board(moves)
        network = katago.read_network(self.rules, self._say(katago.NETWORK), side)
        if found.move != "resign":
            self._say(f"play {COLOURS[side]} {found.move}")
        return network._replace(move=found.move)

    def _points_of_view(self) -> list[int]:
        """KataGo's configuration says whose win rate it reports, and no command tells which.

        So each side searches once with a komi that it cannot overcome.
        """
        signs, hopeless = [], min(self.rules.cells, 100) + 0.5
        for side, colour in enumerate(COLOURS):
            self.known = None
            self._set_board([self.rules.cells // 2][:side])
            self._say(f"komi {-hopeless if side else hopeless}")
            found = katago.read_search(
                self.rules, self._say(f"{katago.SEARCH} {colour}{katago.AT_END}")
            )
            signs.append(-1 if found.value > 0 else 1)
        self.known = None
        return signs

    def _instead_of_passing(self, moves: list[int]) -> str:
        """Engines pass once the result is clear, but the count takes every stone for alive."""
        if self._knows(CLEANUP):
            self.known = None
            return self._generate(CLEANUP, moves)
        if not self.warned and (not self._knows(STATUS) or self._say(f"{STATUS} dead")):
            self.warned = True
            log.warning(
                "%s does not know %s, so it may pass with dead stones on the board, and lose games "
                "that it has won: set it up to capture them before it passes",
                *(self.name, CLEANUP),
            )
        return "pass"
