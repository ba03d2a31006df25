"""Two ways to hold `play`'s conversation: line by line, or on a screen whose board takes clicks."""

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.text import Text

from connectgen.cli import terminal
from connectgen.cli.interactive.keyboard import END_OF_INPUT, Keys, click_at, has_mouse, keyboard

LONGEST_ANSWER = 30


class Scroll:
    """Each thing is printed below the last."""

    takes_clicks = False

    def __init__(self) -> None:
        self.console = terminal.console()

    def say(self, text: str) -> None:
        self.console.print(text)

    def heading(self, text: str) -> None:
        self.say(f"\n{text}")

    def show(self, board: Text) -> None:
        self.console.print()
        self.console.print(board)

    def conclude(self, board: Text, result: str) -> None:
        self.show(board)
        self.say(result)

    def ask(self, prompt: str) -> str | int:
        """What was typed, or the cell that was clicked. Raises EOFError at the end of the input."""
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401  (which gives `input` its arrow keys)
        return input(prompt)


class Screen(Scroll):
    """The board stays at the top, and what was said since the last answer stands below it."""

    takes_clicks = True

    def __init__(self, keys: Keys) -> None:
        super().__init__()
        self.keys = keys
        self.waiting = deque[str]()
        self.title = ""
        self.board = Text()
        self.said = list[str]()
        self.results: list[Text] = []

    def say(self, text: str) -> None:
        self.said.append(text.strip())

    def heading(self, text: str) -> None:
        self.title = text

    def show(self, board: Text) -> None:
        self.board = board
        self._draw("")

    def conclude(self, board: Text, result: str) -> None:
        super().conclude(board, result)
        self.results.append(Text("\n").join([Text(self.title), board, Text(result), Text()]))

    def _draw(self, prompt: str) -> list[Text]:
        """Returns the lines that are on the screen. Any that do not fit have left it at the top."""
        width, height = self.console.size
        below = Text("\n".join([*self.said, prompt])).wrap(self.console, width - 1)
        lines = [Text(self.title), *self.board.split(allow_blank=True), *below][-height:]
        for line in lines:
            line.truncate(width - 1)
        lines[-1] = Text(prompt[: width - 1])  # wrapping drops its last space
        self.console.file.write("\x1b[H\x1b[J")
        self.console.print(Text("\n").join(lines), end="")
        return lines

    def ask(self, prompt: str) -> str | int:
        typed = ""
        while True:
            lines = self._draw(prompt + typed)
            while not self.waiting:
                self.waiting.extend(self.keys(None))
            key = self.waiting.popleft()
            cell = self._cell_under(key, lines)
            if cell is not None or key in ("\r", "\n"):
                self.said = []
                return typed if cell is None else cell
            if key == END_OF_INPUT:
                raise EOFError
            edits = {"\x7f": typed[:-1], "\b": typed[:-1], "\x15": ""}  # backspace, and Ctrl-U
            typed = edits.get(key, typed + key * key.isprintable())[:LONGEST_ANSWER]

    def _cell_under(self, key: str, lines: list[Text]) -> int | None:
        column, row = click_at(key) or (-1, -1)
        if not (0 <= row < len(lines) and 0 <= column < len(lines[row])):
            return None
        cell: int | None = lines[row].get_style_at_offset(self.console, column).meta.get("cell")
        return cell


@contextmanager
def conversation() -> Iterator[Scroll]:
    """A screen goes when it is left, so the finished games are then printed again."""
    if not has_mouse():
        yield Scroll()
        return
    screen = None
    try:
        with keyboard(mouse=True) as keys:
            yield (screen := Screen(keys))
    finally:
        for result in screen.results if screen else ():
            terminal.console().print(result)
