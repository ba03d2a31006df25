"""How a game appears in other people's records, such as the Smart Game Format (SGF)."""

from typing import TYPE_CHECKING, ClassVar

from connectgen.games.aspects.grid import Grid

if TYPE_CHECKING:
    from connectgen.games.transcripts import RecordReader, Transcripts

_NEVER_MATCHES = rb"(?!)"


class Formats(Grid):
    """The members of `Rules` that read and write other people's formats."""

    # By a file's suffix, its `RecordReader`, as MODULE:NAME within the game's folder.
    record_readers: ClassVar[dict[str, str]] = {}
    forced_pass: ClassVar[bool] = False  # a side passes only if it has no move, so records omit it
    sgf_game: ClassVar[int] = 0  # the game's number in SGF's property GM, if it has one

    def record_reader(self, suffix: str) -> "RecordReader":
        """Import and return the reader that `record_readers` names for a suffix."""
        reader: RecordReader = self.own(self.record_readers[suffix])
        return reader

    def glance_at_sgf(self, record: bytes) -> "Transcripts":
        """Read an SGF record to learn its rules. Only the result's `options` need be filled in.

        By default the whole record is read. A game may find the options more quickly.
        """
        return next(self.record_reader("sgf")(record, None))

    def sgf_signs(self) -> bytes:
        """Return a regular expression that recognises this game in an SGF record with no GM.

        Such a record is otherwise taken for Go, as the standard says.
        """
        return _NEVER_MATCHES

    def sgf_properties(self, is_counted_here: bool) -> dict[str, str]:
        """Return this game's own properties for the first node of a record, such as Go's komi.

        `is_counted_here` says that connectgen counted the result, and did not import it.
        """
        return {}

    def sgf_point(self, cell: int) -> str:
        """Return a move as SGF writes it: letters for its column and its row, or "" for a pass."""
        if cell == self.cells:
            return ""
        row, column = divmod(cell, self.columns)
        return chr(ord("a") + column) + chr(ord("a") + row)
