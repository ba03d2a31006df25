"""The commands that make a dataset again, from its manifest. Each is a list of words."""

import re
from typing import Any

from connectgen.datasets.manifest import Manifest, Run
from connectgen.datasets.reading.stated import rules_words
from connectgen.games.spec import Rules

Command = list[str]


def game_commands(manifest: Manifest) -> list[Command]:
    """Return the commands that write these games to `games/`, or none if no command can."""
    rules = manifest.rules
    runs = manifest.runs
    is_match = any(run.paired for run in runs)
    if not (rules and runs and manifest.intact) or manifest.mixed or is_match:
        return []
    if len(runs) == 1:
        return [_generate(rules, runs[0], "games/")]
    files = {f"run-{number}.parquet": run for number, run in enumerate(runs)}
    commands = [_generate(rules, run, name) for name, run in files.items()]
    return [*commands, ["convert", *files, "-o", "games/"]]


def export_command(options: dict[str, Any]) -> Command:
    """Return the command that makes rows of `games/`, with an export's recorded options."""
    words = ["export", "games/"]
    for option, value in options.items():
        words.append(f"--{option}")
        if value is not True:
            words.append(_with_model_path(str(value)))
    return [*words, "-o", "rows/"]


def _generate(rules: Rules, run: Run, output: str) -> Command:
    """Return the command that plays one run again."""
    words = ["generate", *rules_words(rules)]
    for flag, players in (("--player-x", run.players_x), ("--player-o", run.players_o)):
        for player in players:
            words += [flag, _with_model_path(player)]
    if run.openings:
        words += ["--openings", f"FILE-{run.openings[:8]}"]
    elif run.redrawn:  # only the default opening is redrawn, so --opening must be left out
        words.append("--balance" if run.balancer else "--no-balance")
    else:
        words += ["--opening", str(run.opening)]
        if run.balancer:
            words.append("--balance")
    if run.targets:
        words.append("--targets")
    words += ["--seed", str(run.seed), "--start", str(run.start), "-n", str(run.count)]
    return [*words, "-o", output]


def _with_model_path(player: str) -> str:
    """Replace a model's digest, which is all that a manifest keeps, by a path to fill in."""
    return re.sub(r"sha256=(\w{8})\w+", r"path=MODEL-\1", player)
