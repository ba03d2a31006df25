"""What is added to typer: `--help` under headings, errors that point to it, a word on repeats."""

from collections import defaultdict
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from connectgen.cli.terminal import say
from connectgen.games.registry import OPTIONS

# What typer raises for a wrong command line. Version 0.27 has no public name for it.
TYPER_ERROR: Any = getattr(typer, "TyperException", typer.BadParameter.__base__)

# The commands, by heading. Each has a module in commands/, and all but `train` a function of
# its name there.
COMMANDS = {
    "Make games": ("generate", "convert", "verify"),
    "Study them": ("stats", "show", "analyze", "review", "sweep"),
    "Train on them": ("export", "train"),
    "Play": ("match", "play"),
    "Work on connectgen": ("bench", "check"),
}
LONG_LIST = 12  # a command with more parameters than this lists them under headings
# Under each heading, the options' names in Python. The rest go under "Options".
HEADINGS = {
    "The game": " ".join(["game", *OPTIONS, "vary"]),
    "Who plays": "player player_x player_o side opening openings balance targets",
    "The rows": "",  # export's own
    "How to learn": "minutes init recorded self_play alpha gamma rule mode_x mode_o epsilons "
    "stage_rounds rounds hidden epochs",
    "Output": "output no_output output_format force as_json plot card",
    "Folders and large runs": "resume part_size shard cluster",
}


class Command(TyperCommand):
    """A command that lists its options under headings, and notices a repeated option."""

    def parse_args(self, ctx: Any, args: list[str]) -> Any:
        """Parse as typer does, and then warn of any values that were dropped."""
        typed = args.copy()  # the parser empties its list
        try:
            rest = super().parse_args(ctx, args)
        except TYPER_ERROR as error:  # so that it points to this command's own help
            error.ctx = getattr(error, "ctx", None) or ctx
            raise
        if not ctx.resilient_parsing and not ctx.params.get("quiet"):
            self._warn_of_dropped_values(typed)
        return rest

    def _warn_of_dropped_values(self, typed: list[str]) -> None:
        """Warn of an option that takes one value and was given several.

        The parser keeps the last in silence, so this reads the typed words again.
        """
        option_named = {
            name: option
            for option in self.params
            if isinstance(option, TyperOption) and not option.is_flag
            for name in option.opts
        }
        values = defaultdict(list)
        words = iter(typed)
        for word in words:
            if word.startswith("--"):  # --games=5, or --games 5
                name, _, value = word.partition("=")
            else:  # -n5, or -n 5
                name = word[:2]
                value = word[2:]
            if name in option_named:
                values[option_named[name]].append(next(words, "") if word == name else value)
        for option, (*earlier, last) in values.items():
            dropped = [each for each in earlier if each != last]
            if dropped and not option.multiple:
                say(
                    f"Warning: {option.opts[-1]} takes one value, so {last} is used, "
                    f"and {', '.join(dropped)} is dropped."
                )

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Write the part of `--help` that lists the arguments and options."""
        heading_of = {name: heading for heading in HEADINGS for name in HEADINGS[heading].split()}
        if self.name == "export":
            from connectgen.rows import recipe  # which other commands need not wait for

            heading_of |= dict.fromkeys(recipe.OPTIONS, "The rows")
        parameters = self.get_params(ctx)
        groups = defaultdict(list)
        for parameter in parameters:
            if parameter.param_type_name == "argument":
                heading = "Arguments"
            elif len(parameters) > LONG_LIST:
                heading = heading_of.get(parameter.name or "", "Options")
            else:
                heading = "Options"
            if record := parameter.get_help_record(ctx):  # a hidden one has none
                groups[heading].append(record)
        for heading in ("Arguments", *HEADINGS, "Options"):
            if records := groups[heading]:
                with formatter.section(heading):
                    formatter.write_dl(records)


class GroupedCommands(TyperGroup):
    """The whole program, whose `--help` lists the commands by what they are for."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Write each heading, with a line for each of its commands."""
        for heading, names in COMMANDS.items():
            records = [(f"{name:<8}", self.commands[name].get_short_help_str(80)) for name in names]
            with formatter.section(heading):
                formatter.write_dl(records)
