"""Gathering what the learners learn from, and saving what they learn."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from connectgen.core.errors import DataError, Progress, UsageError, log
from connectgen.games.spec import Rules
from connectgen.learning.calibration import calibrate
from connectgen.learning.classic.qlearning import QLearner, Stage
from connectgen.learning.output import ModelOutput
from connectgen.learning.recorded import RecordedGames
from connectgen.players.evaluators import NET, header_of, open_session
from connectgen.players.model_file import Header
from connectgen.storage.reading.datasets import Dataset
from connectgen.storage.reading.stated import rules_words

if TYPE_CHECKING:
    from connectgen.learning.net.course import Report

CALIBRATING_GAMES = 1200  # or a hundredth of those that the patterns learned from, if that is fewer


def patterns(
    rules: Rules, games: int | None, nodes: int | None, seed: int, workers: int,
    output: ModelOutput, progress: Progress,
) -> None:  # fmt: skip
    """Learn and calibrate `master`'s weights. Sizes that are None are the game's own."""
    from connectgen.learning.patterns import learn
    from connectgen.players.master.player import as_model, expertise_for

    usual = expertise_for(rules).course
    course = usual._replace(games=games or usual.games, nodes=nodes or usual.nodes)
    sizes = f"-n {course.games} --nodes {course.nodes} --seed {seed}"
    command = " ".join(["connectgen train patterns", *rules_words(rules), sizes])
    for games_learned, weights, ties in learn(rules, course, seed, workers):
        model = as_model(rules, weights, ties, command)
        if games_learned:
            output.offer_checkpoint(model)
        progress(games_learned, course.games)

    output.save_checkpoint(model.to_bytes())  # for the games that calibrate it
    trial_games = min(max(course.games // 100, 8), CALIBRATING_GAMES)
    calibration = calibrate(rules, output.checkpoint, trial_games, seed, workers)
    model = replace(model, header=model.header._replace(calibration=calibration))
    output.finish(model.to_bytes())


@dataclass(frozen=True)
class NetRequest:
    """What `train net` was asked to do."""

    rules: Rules
    minutes: float
    seed: int
    workers: int
    init: Path | None
    datasets: Sequence[Dataset]
    self_play: bool
    device: str | None

    def command(self) -> str:
        """Return the commands that make this network, those of its `init` file included."""
        words = ["connectgen", "train", "net", *rules_words(self.rules)]
        words += [f"--minutes={self.minutes:g}", f"--seed={self.seed}", f"-j{self.workers}"]
        words += [f"--from={Path(dataset.name).name}" for dataset in self.datasets]
        if not self.self_play:
            words.append("--no-self-play")
        command = shlex.join(words)
        if not self.init:
            return command
        earlier = header_of(open_session(self.init), str(self.init), self.rules)
        if not earlier:
            raise UsageError(
                f"--init takes a file from connectgen train net, and {self.init} is not one"
            )
        return f"{earlier.command} -o net.onnx; {command} --init=net.onnx --force"


def net(request: NetRequest, output: ModelOutput, progress: Progress) -> Iterator["Report"]:
    """Check every input, and return an iterator that trains the network and reports on it."""
    from connectgen.learning.net.course import Course
    from connectgen.learning.net.device import choose_device

    header = Header(NET, request.rules, request.command())
    device = choose_device(request.device)
    recorded = RecordedGames(request.datasets, request.workers)
    if not (request.self_play or recorded.chosen_moves):
        raise DataError(
            "there is nothing to learn from: no game of --from has both a result and a move "
            "after its opening"
        )

    def reports() -> Iterator["Report"]:
        course = Course(
            header, request.minutes, request.seed, request.workers, output, request.init, device
        )
        for report in course.rounds(recorded, request.self_play):
            progress(min(int(100 * course.progress), 100), 100)
            if report:
                yield report
        if unread := recorded.count - course.recorded_games:
            log.warning(
                "time ran out before %s of the %s recorded games were read: raise --minutes",
                f"{unread:,}",
                f"{recorded.count:,}",
            )
        course.calibrate()
        output.finish(course.file())

    return reports()


def qtable(
    learner: QLearner,
    recorded: RecordedGames,
    schedule: Sequence[tuple[int, float]],
    seed: int,
    output: ModelOutput,
) -> Iterator[Stage]:
    """Learn from the recorded games, and then play each (games, epsilon) of the schedule."""

    def stages() -> Iterator[Stage]:
        yield from map(learner.study, recorded)
        for games, epsilon in schedule:
            yield from learner.practise(games, epsilon, seed)

    for stage in stages():
        output.offer_checkpoint(learner.model())
        yield stage
    output.finish(learner.model().to_bytes())
