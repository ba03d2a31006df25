"""A position as a picture. One routine serves every game, by the `Look` that the game declares.

Lengths are in cells, with y pointing down. A *stone* is +1 for X and -1 for O, drawn as a disc or
else as a cross or a nought. A *slanted* board is a rhombus of hexagons. No meaning rests on hue
alone: the sides differ in shape or in lightness.
"""

import io
import math
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.figure import Figure
from PIL import Image

from connectgen.core.batch import Array
from connectgen.games.playing.playthrough import Playthrough

INK = "#1b1b1b"
FAINT = "#6b6b6b"
PAPER = "#ffffff"
HIGHLIGHT = "#ffe9a8"
MARKS = {1: "#0060a8", -1: "#c85200"}  # blue and vermilion, which the colour-blind tell apart
# The corners of a cell, around its centre.
SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
HEXAGON = np.array([(math.sin(a), -math.cos(a)) for a in np.arange(6) * math.pi / 3]) / math.sqrt(3)
MARGIN = 1.3  # from the outermost centres to the edge of the picture

CELL_INCHES = 0.62  # unless the board would then be wider or higher than BOARD_INCHES
BOARD_INCHES = 7
CAPTION_INCHES = (3.4, 0.3)  # the least width of the caption, and its height
SHORTEST_FRAME_MS = 20  # browsers slow down a GIF that is any quicker
LAST_FRAME_MS = 2500


class Picture(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        """Return the picture as a PNG, for Jupyter."""
        file = io.BytesIO()
        self.savefig(file, format="png")
        return file.getvalue()


def draw(
    game: Playthrough, caption: str, scores: Mapping[int, str] = {}, best: int | None = None
) -> Picture:
    """Draw a game's position, with its last turn and any winning line marked.

    `scores` are texts to write on their cells, and that of the cell `best` stands out.
    """
    canvas = _Canvas(game)
    canvas.draw_board()
    canvas.draw_blocked()
    canvas.draw_names(skipped=scores)
    canvas.draw_stones()
    canvas.mark_last_turn()
    for cell in scores.keys() - {game.rules.cells}:  # a pass has no cell
        ink, ground = (PAPER, INK) if cell == best else (INK, PAPER)
        box = {"boxstyle": "round,pad=0.18", "fc": ground, "ec": "none", "alpha": 0.92}
        size = min(0.34, 1.25 / max(map(len, scores.values())))  # so that the longest fits
        canvas.write(canvas.centres[cell], scores[cell], size, color=ink, bbox=box)
    canvas.draw_note()
    canvas.draw_caption(caption)
    return canvas.figure


def save(figure: Figure, file: BinaryIO, kind: str) -> None:
    """Write a figure as "png" or "svg". The file carries no date."""
    figure.savefig(file, format=kind, dpi=160, metadata={"Date": None} if kind == "svg" else None)


def save_frames(figures: Iterable[Figure], count: int, file: BinaryIO, seconds: float) -> None:
    """Write `count` figures as a looping GIF, `seconds` apart, which rests on the last."""

    def frame(figure: Figure) -> Image.Image:
        """Render one figure."""
        figure.set_dpi(80)
        pixels, size = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
        return Image.frombytes("RGBA", size, pixels).convert("RGB")

    frames = map(frame, figures)
    pace = max(round(1000 * seconds), SHORTEST_FRAME_MS)
    durations = [pace] * (count - 1) + [max(pace, LAST_FRAME_MS)]
    next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=durations, loop=0)


class _Canvas:
    """A figure that is sized for one position, with a method to draw each of its layers."""

    def __init__(self, game: Playthrough) -> None:
        self.game = game
        self.rules = game.rules
        self.look = game.rules.look
        rows, columns = np.divmod(np.arange(self.rules.cells), self.rules.columns)
        self.centres = self._at(columns, rows)
        self.last = self.centres.max(axis=0)  # the far corner; the first cell is at (0, 0)
        across, down = self.last + 2 * MARGIN
        if self.rules.slanted:  # the rows' names need more room
            across += 1
        self.inches = min(CELL_INCHES, BOARD_INCHES / max(across, down))  # for each cell
        # `foot` is the height of a line of the caption, in cells.
        least_width, self.foot = np.divide(CAPTION_INCHES, self.inches)
        width = max(across, least_width)
        height = down + self.foot
        if self.rules.variants:  # a second line names the rules
            height += self.foot
        self.figure = Picture(figsize=(width * self.inches, height * self.inches), facecolor=PAPER)
        self.axes = self.figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[])
        self.middle = self.last[0] / 2
        self.axes.set_xlim(self.middle - width / 2, self.middle + width / 2)
        self.axes.set_ylim(height - MARGIN, -MARGIN)

    def _at(self, column: Any, row: Any) -> Array:
        """Return the point (x, y) of a column and a row, which may be fractions or arrays."""
        # Each row of hexagons is half a cell to the right of the last, and nests into it.
        point = (column + row / 2, row * math.sqrt(0.75)) if self.rules.slanted else (column, row)
        return np.stack(point, axis=-1, dtype=float)

    def _points(self, cells: float) -> float:
        """Return a length in printer's points, the unit of fonts and of line widths."""
        return float(72 * self.inches * cells)

    def write(self, at: Any, text: str, size: float, **style: Any) -> None:
        """Write text on top of all else, centred on a point unless `style` says otherwise."""
        style = {"ha": "center", "va": "center_baseline", "parse_math": False, "zorder": 9, **style}
        x, y = at
        self.axes.text(x, y, text, fontsize=self._points(size), **style)

    def _lines(self, lines: Any, width: float, colour: str = INK, **style: Any) -> None:
        """Draw lines, each a list of points."""
        style = {"zorder": 2, "colors": colour, "capstyle": "round", "joinstyle": "round", **style}
        self.axes.add_collection(LineCollection(lines, linewidths=self._points(width), **style))

    def _shapes(self, corners: Any, colour: str, width: float = 0) -> None:
        """Fill polygons behind all else, each a list of corners, with outlines of this width."""
        shapes = PolyCollection(
            corners, zorder=1, facecolors=colour, edgecolors=INK, linewidths=self._points(width)
        )
        self.axes.add_collection(shapes)

    def _discs(
        self, at: Array, size: float, fill: Any, rim: Any = INK, width: float = 0.025, **style: Any
    ) -> None:
        """Draw a disc of diameter `size` at each point, with a rim of this width."""
        if not len(at):
            return
        style = {"facecolors": fill, "edgecolors": rim, "zorder": 3, **style}
        style |= {"units": "xy", "offsets": at, "offset_transform": self.axes.transData}
        discs = EllipseCollection(size, size, 0, linewidths=self._points(width), **style)
        self.axes.add_collection(discs, autolim=False)

    def draw_board(self) -> None:
        """Draw the empty board: hexagons, a rack of holes, or a grid."""
        look = self.look
        if self.rules.slanted:
            self._draw_goal_edges()
            self._shapes(self.centres[:, None] + HEXAGON, look.ground, 0.02)
            return
        self._shapes([self.last / 2 + SQUARE * (self.last + 1)], look.ground)
        if not look.discs:
            lit = list(self.game.winning_cells)
            if self.rules.box_side:  # on a board of boxes, also show where the next move may go
                lit.extend(np.flatnonzero(self.game.legal[:-1]))
            self._shapes(self.centres[lit, None] + SQUARE, HIGHLIGHT)
        if look.holes:
            self._discs(self.centres, 0.84, PAPER, FAINT, 0.012)
            return
        self._draw_grid(1, width=0.02)
        self._draw_grid(self.rules.box_side or math.inf, width=0.05)  # the boxes, or the border
        self._discs(self.centres[list(look.dots)], 0.18, INK, width=0)

    def _draw_grid(self, step: float, width: float) -> None:
        """Draw lines both ways, `step` cells apart. A step beyond the board leaves its border."""
        beyond = 0 if self.look.on_lines else 0.5  # lines run through the centres, or between them
        first = -beyond
        right, bottom = self.last + beyond
        xs, ys = (np.arange(first, end + 0.1, min(step, end - first)) for end in (right, bottom))
        upright = [[(x, first), (x, bottom)] for x in xs]
        level = [[(first, y), (right, y)] for y in ys]
        self._lines(upright + level, width)

    def _draw_goal_edges(self) -> None:
        """Draw a band in each side's colour, along the two edges that it must join."""
        corners = (SQUARE + 0.5).T  # as columns and rows, from 0 to 1
        span = np.array([[self.rules.columns], [self.rules.rows]]) - 1
        band = 0.85  # its width, from the outermost centres
        outer = self._at(*(corners * (span + 2 * band) - band))
        inner = self._at(*(corners * span))
        colours = self.look.discs or list(MARKS.values())
        for start in range(4):
            end = (start + 1) % 4
            outline = [outer[start], outer[end], inner[end], inner[start]]
            self._shapes([outline], colours[start % 2], 0.02)

    def draw_blocked(self) -> None:
        """Fill in the cells that are out of play."""
        if blocked := list(self.rules.blocked_cells(self.game)):
            outline = HEXAGON if self.rules.slanted else SQUARE
            self._shapes(self.centres[blocked, None] + outline, FAINT)

    def draw_names(self, skipped: Mapping[int, str]) -> None:
        """Name the columns and rows. A game that has no such names gets one in each empty cell.

        The cells in `skipped` get none, since a score will be written there.
        """
        names = self.rules.axes()
        if not names:
            for cell in set(np.flatnonzero(self.game.board == 0).tolist()) - skipped.keys():
                self.write(self.centres[cell], self.rules.cell_name(cell), 0.26, color=FAINT)
            return
        size = min(0.42, 0.16 / self.inches)  # at most 0.42 cells, and 0.16 inches
        gap = 1.22 if self.rules.slanted else 0.85  # from the first centres to their names
        shift = 0.25 if self.rules.slanted else 0
        for column, name in enumerate(names[0]):
            self.write(self._at(column + shift, -gap), name, size, color=INK)
        for row, name in enumerate(names[1]):
            self.write(self._at(-gap, row), name, size, color=INK)

    def _pieces(self, at: Array, stone: int, size: float, **style: Any) -> None:
        """Draw one side's piece at each point: a disc, a nought or a cross."""
        if self.look.discs:
            self._discs(at, size, self.look.discs[0 if stone > 0 else 1], **style)
        elif stone < 0:
            self._discs(at, 0.68 * size, "none", MARKS[stone], 0.12 * size, **style)
        else:
            diagonals = 0.62 * size * SQUARE[[[0, 2], [1, 3]]]
            crosses = (at[:, None, None] + diagonals).reshape(-1, 2, 2)
            self._lines(crosses, 0.12 * size, MARKS[stone], **style)

    def draw_stones(self) -> None:
        """Draw the pieces, a faint large one on each box that is won, and any winning line."""
        board = self.game.board
        centres = self.centres
        size = 0.8 if self.rules.slanted else 0.84
        if self.look.on_lines:
            size = 0.94
        for stone in (1, -1):
            self._pieces(centres[board == stone], stone, size)
        for cell, stone in self.rules.won_boxes(self.game).items():
            self._pieces(centres[[cell]], stone, 3.3, alpha=0.35, zorder=4)
        if self.look.discs:  # rings on the winning line
            won = list(self.game.winning_cells)
            self._discs(centres[won], 0.54, "none", self._contrast(won), 0.07)

    def _contrast(self, cells: list[int]) -> Array:
        """Return a colour for each of these cells that shows on its disc, or on the bare board."""
        return np.where(self.game.board[cells] > 0, PAPER, INK)

    def mark_last_turn(self) -> None:
        """Mark each stone of the last turn with a dot, or with a frame if it is no disc."""
        if self.rules.moves_pieces:
            self._mark_moved_piece()
            return
        last = [cell for cell in self.game.last_turn if cell < self.rules.cells]  # not a pass
        if self.look.discs:
            self._discs(self.centres[last], 0.22, self._contrast(last), width=0)
        else:
            self._lines(self.centres[last, None] + 0.86 * SQUARE[[0, 1, 2, 3, 0]], 0.04)

    def _mark_moved_piece(self) -> None:
        """Draw a trail behind the piece that moved. Frame a picked one, and dot its targets."""
        moves = self.game.moves
        if self.rules.picked(moves) is not None:
            self._shapes(self.centres[moves[-1:], None] + SQUARE, HIGHLIGHT, 0.07)
            targets = np.flatnonzero(self.game.legal[:-1]).tolist()
            self._discs(self.centres[targets], 0.26, self._contrast(targets), width=0)
            moves = moves[:-1]
        if moves and moves[-1] < self.rules.cells:  # a position from a board has no known past
            trail = self.centres[moves[-2:]]
            self._lines([trail], 0.08, FAINT)
            self._discs(trail[:1], 0.3, self.look.ground, FAINT, 0.06)

    def draw_note(self) -> None:
        """Write what the game says under its board, such as the stones that were captured."""
        if note := self.rules.caption(self.game):
            self._write_across(self.last[1] + 1.02, note)

    def _write_across(self, y: float, text: str) -> None:
        """Write a centred line of small print, which shrinks until it fits the picture."""
        left, right = self.axes.get_xlim()
        # At most 0.34 cells and 0.13 inches. About 1.7 letters fit in a width of their own size.
        size = min(0.34, 0.13 / self.inches, 1.7 * (right - left) / len(text))
        self.write((self.middle, y), text, size, color=INK)

    def draw_caption(self, caption: str) -> None:
        """Write the caption, about centred. With discs, a legend before it shows which are X's."""
        y = self.last[1] + MARGIN + self.foot / 3
        em = 0.15 / self.inches  # the size of the letters
        # In ems, the legend is 6.8 wide, and half of a usual letter is about 0.27.
        half_key = 3.4 if self.look.discs else 0
        x = self.middle - em * (0.27 * len(caption) + half_key)
        if self.look.discs:
            for stone, side, room in ((1, "X", 3), (-1, "O", 3.8)):
                self._pieces(np.array([(x + em / 2, y)]), stone, em)
                self.write((x + 1.7 * em, y), side, em, color=INK)
                x += room * em
        self.write((x, y), caption, em, color=INK, ha="left")
        if self.rules.variants:  # the board alone would suggest the plain game
            self._write_across(y + self.foot, str(self.rules))
