"""`train`, which has a subcommand for each learner. Each imports what it needs when it runs.

A subcommand's parameters are its options, and its docstring is its `--help`. Types such as
`PlayedRules` and `Workers` stand for options that commands share: see `cli/options.py`. `master` is
the searching player that uses what `net` and `patterns` learn.
"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from connectgen.cli import terminal
from connectgen.cli.options import (
    GAME,
    Count,
    Force,
    GameOptions,
    Inputs,
    PlayedRules,
    Repeated,
    Seed,
    StatedRules,
    Workers,
    games_option,
    number,
    option,
    value,
)
from connectgen.core.errors import DataError, UsageError, log, require_extra
from connectgen.core.numbers import choose_seed, numbers_in, optional_number, whole_number
from connectgen.games.registry import PRESETS, make_rules
from connectgen.selfplay.settings import default_player

Game = Annotated[str | None, GAME]
Output = Annotated[Path, option("-o", "--output", help="The model.", metavar="FILE.npz")]
Init = Annotated[Path | None, value("FILE", "Continue from a model.")]
# An option takes one value, so the inputs after the first of `--from A B` arrive as arguments.
MoreInputs = Annotated[Repeated, typer.Argument(hidden=True, metavar="")]
# The default stages of Q-learning, each as its chance of an exploring move.
EPSILONS = "0.7,0.6,0.5,0.4,0.3,0.2,0.1"


def net(
    *,
    game: Game = None,
    output: Annotated[Path, option("-o", "--output", help="The network.", metavar="FILE.onnx")],
    game_options: GameOptions,
    minutes: Annotated[float, value("M", "How long to learn.")] = 10,
    init: Init = None,
    recorded: Annotated[
        Repeated, option("--from", help="Learn from these games first.", metavar="INPUT")
    ] = None,
    more: MoreInputs = None,
    self_play: Annotated[bool, option(help="Without it, learn only --from games.")] = True,
    device: Annotated[
        str | None, value("NAME", "Train on cpu or cuda. Default: a GPU that works, or the CPU.")
    ] = None,
    seed: Seed = None,
    workers: Workers,
    force: Force = False,
) -> None:
    """Learn a network for master, in any game, from its rules alone.

    \b
    Examples:
      connectgen train net connect4 --minutes 10 -o c4.onnx
      connectgen train net go --minutes 60 --init go.onnx -o better.onnx
    """
    from connectgen.datasets.reading.stated import Stated
    from connectgen.jobs.train import NetRequest, net_trainer

    game, inputs = _game_and_inputs(game, more, recorded)
    request = NetRequest(Stated(game, game_options), inputs, self_play, minutes, init, device, seed)
    with (
        net_trainer(request, output, force, workers) as trainer,
        terminal.progress("percent") as progress,
    ):
        plan = trainer.plan
        opponent = default_player(plan.rules)
        _report(f"{plan.rules}, seed {plan.seed}. Its policy is scored against skill {opponent}.")
        _report("minutes     games    loss   score")
        for seconds, games, loss, score in trainer.run(progress):
            _report(f"{seconds / 60:7.1f} {games:9,} {loss:7.2f} {score:7.0%}")
        _report(str(trainer.final_match()))
    log.info("Wrote %s. It plays as master:path=%s", output, output)


def patterns(
    *,
    rules: PlayedRules,
    output: Output,
    games: Annotated[Count, games_option("Default: as for the shipped weights.")] = None,
    nodes: Annotated[Count, number("For each move. The same default.")] = None,
    seed: Seed = None,
    workers: Workers,
    force: Force = False,
) -> None:
    """Learn weights for master, from nothing, by self-play.

    \b
    Example:
      connectgen train patterns othello --seed 1 -o othello.npz
    """
    from connectgen.jobs import train
    from connectgen.learning.output import ModelOutput
    from connectgen.players.master.player import expertise_for

    seed = choose_seed(seed)
    usual = expertise_for(rules).course  # the game's default settings for learning
    course = usual._replace(
        games=optional_number("games", games, least=1) or usual.games,
        nodes=optional_number("nodes", nodes, least=1) or usual.nodes,
    )
    with ModelOutput(output, force) as model_output, terminal.progress() as progress:
        train.patterns(rules, course, seed, workers, model_output, progress)
    log.info("Wrote %s, from seed %s. It plays as master:path=%s", output, seed, output)


def qtable(
    *,
    game: Game = None,
    output: Output,
    game_options: GameOptions,
    alpha: Annotated[float, value("A", "The learning rate.")] = 0.25,
    gamma: Annotated[float, value("G", "The discount.")] = 0.2,
    rule: Annotated[str, value("NAME", "The update: reply or original.")] = "reply",
    mode_x: Annotated[str, value("MODE", "random, best or worst.")] = "random",
    mode_o: Annotated[str, value("MODE", "The same, for O.")] = "best",
    epsilons: Annotated[
        str | None, value("LIST", "The stages of exploring (0.7 down to 0.1).")
    ] = None,
    stage_rounds: Annotated[str, number("Games at each stage.")] = "10k",
    rounds: Annotated[Count, number("Games at epsilon 0, after the stages (400k).")] = None,
    init: Init = None,
    recorded: Annotated[
        Repeated,
        option(
            "--from", help="Learn from these games, and play none unless asked.", metavar="INPUT"
        ),
    ] = None,
    more: MoreInputs = None,
    seed: Seed = None,
    force: Force = False,
) -> None:
    """Fill Q-tables by playing a small board (default: tictactoe).

    \b
    Example:
      connectgen train qtable tictactoe -o ttt.npz
    """
    from connectgen.datasets.reading.batches import required_rules
    from connectgen.datasets.reading.datasets import open_datasets
    from connectgen.datasets.reading.stated import Stated
    from connectgen.jobs import train
    from connectgen.learning.classic.qlearning import Method, QLearner
    from connectgen.learning.output import ModelOutput
    from connectgen.learning.recorded import RecordedGames
    from connectgen.players.model_file import load_model

    game, inputs = _game_and_inputs(game, more, recorded)
    method = Method(alpha, gamma, rule.lower(), mode_x.lower(), mode_o.lower())
    if not inputs:  # recorded games take the place of the default schedule
        epsilons = EPSILONS if epsilons is None else epsilons
        rounds = rounds or "400k"
    stages = _parse_epsilons(epsilons or "")
    # Each stage is a number of games and their epsilon. The last does not explore.
    schedule = [(whole_number("stage_rounds", stage_rounds), epsilon) for epsilon in stages]
    schedule.append((whole_number("rounds", rounds or "0"), 0.0))
    plays = any(games for games, _ in schedule)
    if not (plays or inputs or init):
        raise UsageError("there is nothing to learn from: give some --rounds, or games --from")
    rules = make_rules(game or "tictactoe", **game_options)
    seed = choose_seed(seed)
    # Rules that the user did not name are only a default, so the inputs' own take their place.
    names_rules = game or any(each is not None for each in game_options.values())
    with (
        ModelOutput(output, force) as model_output,
        open_datasets(inputs, Stated.of(rules if names_rules else None)) as datasets,
    ):
        if datasets:
            rules = required_rules(datasets)
        learner = QLearner(rules, method, load_model(init, "qtable", rules) if init else None)
        recorded_games = RecordedGames(datasets)
        if inputs and not (plays or recorded_games.count):
            raise DataError("there is nothing to learn from: no game of --from has a result")
        _report(f"{rules}, seed {seed}\n\n    games   epsilon   X wins   O wins    draws")
        curve = train.qtable(learner, recorded_games, schedule, seed, model_output)
        for games, epsilon, *counts in curve:
            shares = "".join(f"{count / sum(counts):9.1%}" for count in counts)
            _report(f"{games:9,}{'recorded' if epsilon is None else epsilon:>10}{shares}")
    log.info("Wrote %s. It plays as qtable:path=%s", output, output)


def mlp(
    *,
    inputs: Inputs,
    output: Output,
    hidden: Annotated[int, option(help="Hidden units.", metavar="N", min=1, max=4096)] = 128,
    epochs: Annotated[
        int | None, option(help="Default: 10, or more for few rows.", metavar="N", min=1)
    ] = None,
    max_rows: Annotated[str, number("The most positions to use.")] = "300k",
    stated: StatedRules,
    seed: Seed = None,
    workers: Workers,
    force: Force = False,
) -> None:
    """Train a network to imitate the moves in datasets or feature tables.

    \b
    Example:
      connectgen train mlp games.parquet -o net.npz
    """
    require_extra("sklearn", "learn", "train mlp")
    from connectgen.learning.classic import imitation
    from connectgen.learning.output import ModelOutput

    seed = choose_seed(seed)
    most_rows = whole_number("max_rows", max_rows, least=1)
    with ModelOutput(output, force) as model_output, terminal.progress("epochs") as progress:
        examples = imitation.gather_examples(inputs, stated, most_rows, seed, workers)
        settings = imitation.Settings(hidden, epochs, seed)
        report = imitation.fit(examples, settings, model_output, progress)
    _report(f"{examples.rules}, seed {seed}: learned from {report.training_rows:,} positions.")
    if report.accuracy is None:
        _report("No held-out game has a position that training lacks, so the accuracy is unknown.")
    else:
        _report(
            f"Accuracy on {report.held_out_rows:,} held-out positions that training lacks: "
            f"{report.accuracy:.1%}. Random baseline: {report.baseline:.1%}."
        )
    log.info("Wrote %s. It plays as mlp:path=%s", output, output)


def _game_and_inputs(
    first: str | None, more: Repeated, recorded: Repeated
) -> tuple[str | None, list[str]]:
    """Sort the arguments into the GAME, if one is named, and further inputs for `--from`.

    typer takes the first argument for the GAME, but after `--from A B` that is the input B.
    """
    if not recorded:
        if more:
            raise UsageError(f"give one GAME, and put --from before inputs such as {more[0]}")
        return first, []
    words = [first, *(more or [])] if first else []
    game = next(filter(_names_a_game, words), None)
    if game:
        words.remove(game)
    return game, recorded + words


def _names_a_game(word: str) -> bool:
    """Tell a game from an input. A bare word that names no file counts as a mistyped game."""
    return word.lower() in PRESETS or (word.isidentifier() and not Path(word).exists())


def _parse_epsilons(text: str) -> list[float]:
    """Return the numbers of `--epsilons`."""
    values = numbers_in(text)
    if values is not None and all(0 <= each <= 1 for each in values):
        return values
    raise UsageError(f"--epsilons takes numbers from 0 to 1, such as 0.5,0.2, not {text!r}")


def _report(line: str) -> None:
    """Print a line of the results at once, unless the command is quiet."""
    if not terminal.quiet:
        from tqdm import tqdm

        tqdm.write(line, nolock=True)  # above any progress bar
        sys.stdout.flush()
