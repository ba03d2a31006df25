"""`--help`, with the commands, and any long list of options, set out under headings."""

from typing import Any

from typer.core import TyperGroup

from connectgen.cli.parsing import Command
from connectgen.games.registry import OPTIONS

# Each has a module in commands/, and all but train a function of its name.
COMMANDS = {
    "Make games": ("generate", "convert", "verify"),
    "Study them": ("stats", "show", "analyze", "review"),
    "Train on them": ("export", "train"),
    "Play": ("match", "play"),
    "Work on connectgen": ("bench", "check"),
}
LONG_LIST = 12
HEADINGS = {
    "The game": " ".join(["game", *OPTIONS]),
    "Who plays": "player player_x player_o side opening openings targets",
    "Which rows": "min_ply max_ply sample unique symmetry skip_unsolved decisive only_move win_in "
    "split split_by shuffle",
    "Which columns": "kind label extras vocab template augment",
    "How to learn": "alpha gamma rule mode_x mode_o epsilons stage_rounds rounds hidden epochs",
    "Output": "output no_output output_format force as_json plot card",
    "Folders and large runs": "resume part_size shard cluster",
}


class GroupedHelp(Command):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        heading_of = {name: heading for heading in HEADINGS for name in HEADINGS[heading].split()}
        parameters = self.get_params(ctx)
        groups: dict[str, list[Any]] = {name: [] for name in ("Arguments", *HEADINGS, "Options")}
        for parameter in parameters:
            heading = heading_of.get(parameter.name or "") if len(parameters) > LONG_LIST else None
            heading = "Arguments" if parameter.param_type_name == "argument" else heading
            if record := parameter.get_help_record(ctx):
                groups[heading or "Options"].append(record)
        for heading, records in groups.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)


class GroupedCommands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading, names in COMMANDS.items():
            records = [(f"{name:<8}", self.commands[name].get_short_help_str(80)) for name in names]
            with formatter.section(heading):
                formatter.write_dl(records)
