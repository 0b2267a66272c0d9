"""The few SVG elements that the charts share, in a form that browsers and Typst both draw."""

import re
from collections.abc import Iterable
from html import escape

_FONTS = "Helvetica, Arial, 'DejaVu Sans', 'Libertinus Serif', sans-serif"
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def _plain(words: str) -> str:
    return escape(_NOT_IN_XML.sub(" ", words))


def document(width: int, height: int, title: str, elements: Iterable[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img" '
        f'font-family="{_FONTS}"><title>{_plain(title)}</title>'
        f"{rectangle(0, 0, width, height, '#fff')}{''.join(elements)}</svg>"
    )


def rectangle(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" fill="{colour}"/>'


def text(x: float, y: float, words: str, *, size: int, anchor: str = "start") -> str:
    return (
        f'<text x="{x:g}" y="{y:g}" font-size="{size}" text-anchor="{anchor}" fill="#222">'
        f"{_plain(words)}</text>"
    )
