"""The games, a folder each, and the code that plays, replays and views any of them."""

from connectgen.core.environment import GAMES_PATH, setting

if _more := setting(GAMES_PATH):
    __path__.append(_more)
