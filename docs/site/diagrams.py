"""Drawing Mermaid blocks while the site is built, so that its pages need no script for them."""

import mermaidx
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective


class Mermaid(SphinxDirective):
    """A Mermaid block, as a picture in SVG."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        """Draw the block."""
        svg = mermaidx.render("\n".join(self.content), theme="neutral").svg()
        return [nodes.raw("", f'<div class="diagram">{svg}</div>', format="html")]


def setup(app: Sphinx) -> None:
    """Register this extension."""
    app.add_directive("mermaid", Mermaid)
