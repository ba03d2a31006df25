"""Two ways to hold `play`'s conversation: line by line, or on a screen whose board takes clicks."""

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.text import Text

from connectgen.cli.interactive.keyboard import END_OF_INPUT, Keys, click_at, has_mouse, keyboard
from connectgen.cli.terminal import new_console

LONGEST_ANSWER = 30
BACKSPACES = ("\x7f", "\b")
ERASE_LINE = "\x15"  # Ctrl-U
CLEAR_SCREEN = "\x1b[H\x1b[J"


class Scroll:
    """The plain way, in which each thing is printed below the last."""

    takes_clicks = False

    def __init__(self) -> None:
        self.console = new_console()

    def say(self, text: str) -> None:
        """Show a message."""
        self.console.print(text)

    def heading(self, text: str) -> None:
        """Begin a game, under this title."""
        self.say(f"\n{text}")

    def show(self, board: Text) -> None:
        """Show the board."""
        self.console.print()
        self.console.print(board)

    def conclude(self, board: Text, result: str) -> None:
        """Show a game's last board and its result."""
        self.show(board)
        self.say(result)

    def ask(self, prompt: str) -> str | int:
        """Return what is typed, or the cell that is clicked. Raise EOFError at the input's end."""
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401  (which gives `input` its arrow keys)
        return input(prompt)


class Screen(Scroll):
    """A whole screen: the board stays at the top, above what was said since the last answer."""

    takes_clicks = True

    def __init__(self, keys: Keys) -> None:
        super().__init__()
        self.keys = keys
        self.waiting = deque[str]()  # keys that have arrived, and are not yet used
        self.title = ""
        self.board = Text()
        self.said = list[str]()  # the messages since the last answer
        self.results: list[Text] = []  # the finished games

    def say(self, text: str) -> None:
        """Keep a message for the next drawing."""
        self.said.append(text.strip())

    def heading(self, text: str) -> None:
        """Set the top line."""
        self.title = text

    def show(self, board: Text) -> None:
        """Replace the board, and draw it at once."""
        self.board = board
        self._draw("")

    def conclude(self, board: Text, result: str) -> None:
        """Show a finished game, and keep it for after the screen has gone."""
        super().conclude(board, result)
        self.results.append(Text("\n").join([Text(self.title), board, Text(result), Text()]))

    def _draw(self, prompt: str) -> list[Text]:
        """Draw everything afresh, cut off at the top if need be, and return the screen's lines."""
        width, height = self.console.size
        below = Text("\n".join([*self.said, prompt])).wrap(self.console, width - 1)
        lines = [Text(self.title), *self.board.split(allow_blank=True), *below][-height:]
        for line in lines:
            line.truncate(width - 1)
        lines[-1] = Text(prompt[: width - 1])  # wrapping drops its last space
        self.console.file.write(CLEAR_SCREEN)
        self.console.print(Text("\n").join(lines), end="")
        return lines

    def ask(self, prompt: str) -> str | int:
        """Edit an answer key by key, until Enter is pressed or a cell is clicked."""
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
            if key in BACKSPACES:
                typed = typed[:-1]
            elif key == ERASE_LINE:
                typed = ""
            elif key.isprintable():
                typed = (typed + key)[:LONGEST_ANSWER]

    def _cell_under(self, key: str, lines: list[Text]) -> int | None:
        """Return the cell that was clicked, or None if the key is no click on the board."""
        column, row = click_at(key) or (-1, -1)
        if not (0 <= row < len(lines) and 0 <= column < len(lines[row])):
            return None
        # `draw_game` has put each cell's number in its style.
        cell: int | None = lines[row].get_style_at_offset(self.console, column).meta.get("cell")
        return cell


@contextmanager
def conversation() -> Iterator[Scroll]:
    """Yield a `Screen` if the terminal has a mouse, and otherwise a `Scroll`.

    A screen vanishes when it is left, so the finished games are then printed again.
    """
    if not has_mouse():
        yield Scroll()
        return
    results: list[Text] = []
    try:
        with keyboard(mouse=True) as keys:
            screen = Screen(keys)
            results = screen.results
            yield screen
    finally:
        for result in results:
            new_console().print(result)
