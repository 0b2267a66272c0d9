"""The few SVG elements that the charts share, in a form that browsers and Typst both draw."""

import re
from collections.abc import Iterable, Sequence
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


def text(
    x: float, y: float, words: str, *, size: int, anchor: str = "start", colour: str = "#222"
) -> str:
    return (
        f'<text x="{x:g}" y="{y:g}" font-size="{size}" text-anchor="{anchor}" fill="{colour}">'
        f"{_plain(words)}</text>"
    )


def line(points: Iterable[Sequence[float]], colour: str, *, width: float = 1, dash: int = 0) -> str:
    dashes = f' stroke-dasharray="{dash} {dash * 0.7:g}"' if dash else ""
    return (
        f'<polyline points="{_listed(points)}" fill="none" stroke="{colour}" '
        f'stroke-width="{width:g}" stroke-linejoin="round"{dashes}/>'
    )


def area(points: Iterable[Sequence[float]], colour: str) -> str:
    return f'<polygon points="{_listed(points)}" fill="{colour}"/>'


def dot(x: float, y: float, radius: float, colour: str, *, edge: str) -> str:
    return (
        f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:g}" fill="{colour}" stroke="{edge}" '
        'stroke-width="1.5"/>'
    )


def _listed(points: Iterable[Sequence[float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
