"""What is added to typer: `--help` under headings, errors that point to it, a word on repeats."""

from collections import defaultdict
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from connectgen.cli.terminal import say
from connectgen.games.registry import OPTIONS
from connectgen.rows import recipe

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
    "Who plays": "player player_x player_o side opening openings balance targets",
    "The rows": "",  # export's own
    "How to learn": "minutes init recorded self_play alpha gamma rule mode_x mode_o epsilons "
    "stage_rounds rounds hidden epochs",
    "Output": "output no_output output_format force as_json plot card",
    "Folders and large runs": "resume part_size shard cluster",
}


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> Any:
        typed = args.copy()
        try:
            rest = super().parse_args(ctx, args)
        except typer.TyperException as error:  # so that it points to this command's own help
            error.ctx = getattr(error, "ctx", None) or ctx  # type: ignore[attr-defined]
            raise
        if not ctx.resilient_parsing and not ctx.params.get("quiet"):
            self._warn_of_dropped_values(typed)
        return rest

    def _warn_of_dropped_values(self, typed: list[str]) -> None:
        """An option that takes one value keeps the last, which a sweep's author may not expect."""
        valued = [p for p in self.params if isinstance(p, TyperOption) and not p.is_flag]
        option_of = {name: option for option in valued for name in option.opts}
        given = defaultdict(list)
        words = iter(typed)
        for word in words:
            name, _, value = word.partition("=") if word[:2] == "--" else (word[:2], "", word[2:])
            if option := option_of.get(name):
                given[option].append(next(words, "") if word == name else value)
        for option, (*earlier, last) in given.items():
            if not option.multiple and (dropped := [each for each in earlier if each != last]):
                say(
                    f"Warning: {option.opts[-1]} takes one value, so {last} is used, "
                    f"and {', '.join(dropped)} is dropped."
                )


class GroupedHelp(Command):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        heading_of = {name: heading for heading in HEADINGS for name in HEADINGS[heading].split()}
        if self.name == "export":
            heading_of |= dict.fromkeys(recipe.OPTIONS, "The rows")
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
