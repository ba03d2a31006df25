"""Small text files that people write by hand, such as templates and lists of openings."""

import re
from pathlib import Path

from connectgen.core.errors import ConnectgenError, reporting


def read_text(path: Path, holding: str, limit: int, error: type[ConnectgenError]) -> str:
    """Return a UTF-8 file's text, with every kind of line ending made a newline.

    It raises `error` if the file cannot be read, or has over `limit` bytes. `holding` says what the
    file is for in that message, as in "a template".
    """
    with reporting(error, f"read {holding} {path}"), path.open("rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        size = f"{limit >> 20} MB" if limit >= 1 << 20 else f"{limit >> 10} kB"
        raise error(f"{path} is over the limit of {size} for {holding}")
    try:  # "utf-8-sig" drops any byte order mark
        return re.sub("\r\n?", "\n", content.decode("utf-8-sig"))
    except UnicodeError:
        raise error(f"{path} is not UTF-8 text: save it as that") from None
