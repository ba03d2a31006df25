"""Making a site of the repository's Markdown, which is written without Sphinx in mind.

The README is the front page. The table under its heading "The manual" is also the site's menu, so
a new page is listed in one place.
"""

import re
import shutil
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.errors import ExtensionError

MENU_HEADING = "## The manual"
REFERENCE = ["docs/site/python.rst", "docs/site/commands.rst"]
LINK = re.compile(r"\[(?P<text>[^]]+)\]\((?P<path>[^)#]+)[^)]*\)")


def listed_pages(readme: str) -> list[str]:
    """Return the pages that the README's table links to, in order."""
    _, heading, rest = readme.partition(f"\n{MENU_HEADING}\n")
    if not heading:
        raise ExtensionError(f"README.md needs the heading {MENU_HEADING!r}, for the site's menu")
    section = rest.partition("\n## ")[0]
    return [link["path"] for link in LINK.finditer(section) if link["path"].endswith(".md")]


def menu(caption: str, pages: list[str]) -> str:
    """Return the Markdown for one part of the menu. A page that is named twice shows once."""
    lines = ["```{toctree}", ":hidden:", f":caption: {caption}", "", *dict.fromkeys(pages), "```"]
    return "\n" + "\n".join(lines) + "\n"


def add_menu(app: Sphinx, page: str, source: list[str]) -> None:
    """Append the menu to the front page, where only Sphinx sees it."""
    if page == app.config.root_doc:
        pages = [*listed_pages(source[0]), "CONTRIBUTING.md"]
        source[0] += menu("Manual", pages) + menu("Reference", REFERENCE)


def unlink_folders(app: Sphinx, page: str, source: list[str]) -> None:
    """Leave only the text of a link to a folder, since the site has no page for one."""
    here = (app.srcdir / page).parent

    def replacement(link: re.Match[str]) -> str:
        return link["text"] if (here / link["path"]).is_dir() else link[0]

    source[0] = LINK.sub(replacement, source[0])


def write_index(app: Sphinx, error: Exception | None) -> None:
    """Copy the front page to the name that web servers look for."""
    if error is None and app.builder.name == "html":
        site = Path(app.outdir)
        shutil.copyfile(site / f"{app.config.root_doc}.html", site / "index.html")


def setup(app: Sphinx) -> None:
    """Register this extension."""
    app.connect("source-read", add_menu)
    app.connect("source-read", unlink_folders)
    app.connect("build-finished", write_index)
