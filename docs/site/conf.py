"""Sphinx's settings for the manual's site. CONTRIBUTING.md has the command that builds it."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))  # for the extensions in this folder

project = "connectgen"
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "command_reference",
    "diagrams",
    "docstrings",
    "pages",
]

# The source is the whole repository, so that a relative link means the same there and here.
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/*.md", "docs/site/*.rst"]
exclude_patterns = [".*", "build"]

myst_heading_anchors = 6
myst_fence_as_directive = ["mermaid"]
highlight_language = "text"
smartquotes = False  # or the -- of an option would become a dash

default_role = "literal"  # docstrings write code between single backticks
add_module_names = False
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings say in words what each argument takes
napoleon_use_ivar = True
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = project
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False
