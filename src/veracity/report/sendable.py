"""report.html: the Markdown report as one file, with its figures inside."""

import base64
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from veracity.report.style import font_has
from veracity.report.templating import html_template

_PLOTS = "../plots/"  # where the Markdown finds its figures
_WIDTH = "640"  # pixels: a word processor heeds no style sheet, and this fits between its margins


def sendable_page(markdown: str, title: str, plots: Path) -> str:
    """Render the report.

    Parameters
    ----------
    markdown : str
        The contents of metrics/report.md.
    title : str
        For the browser's tab.
    plots : Path
        The folder that holds its figures.

    Returns
    -------
    str
        HTML that loads nothing and runs nothing.
    """
    renderer = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens = renderer.parse(markdown)
    for token in tokens:
        if token.type == "table_open":
            token.attrs |= {"border": "1", "cellspacing": "0", "cellpadding": "4"}  # for a word processor, too
        for child in token.children or ():
            if child.type == "image":
                _embed(child, plots)
    body = renderer.renderer.render(tokens, renderer.options, {})
    return html_template("report.html.j2").render(title=title, body=body)


def _embed(image: Token, plots: Path) -> None:
    """As PNG, which any word processor takes, unless that lacks some of the figure's characters."""
    svg = plots / unquote(str(image.attrs["src"])).removeprefix(_PLOTS)
    if font_has(svg.read_text(encoding="utf-8")):
        kind = "png"
        content = svg.with_suffix(".png").read_bytes()
    else:
        kind = "svg+xml"
        content = svg.read_bytes()
    image.attrs |= {"src": f"data:image/{kind};base64,{base64.b64encode(content).decode()}", "width": _WIDTH}
