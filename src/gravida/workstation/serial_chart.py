"""Draw a pregnancy's visits on one chart, with a line for each fetus."""

from collections.abc import Mapping, Sequence
from math import ceil, floor

from gravida.growth import centile_curves
from gravida.growth.charts import Subject
from gravida.languages import Render
from gravida.messages import Message, say
from gravida.reports.svg import area, document, dot, line, text
from gravida.workstation.follow import Point

WIDTH, HEIGHT, FONT = 520, 340, 12
LEFT, RIGHT, TOP, BOTTOM = 46, 492, 14, 298
# A colour and a dash for each fetus, whose letter is also on its line.
_STROKES = (("#10283c", 0), ("#a8480b", 7), ("#5b3a9e", 3), ("#17643c", 11))
_FALL = "#a3141c"


def serial_chart(
    chart: str,
    subject: Subject,
    fetuses: Mapping[str, Sequence[Point]],
    title: Message,
    render: Render,
) -> str | None:
    """None if no visit has a centile for `subject`. A triangle marks a fall across centiles."""
    lines = {fetus: _marks(points, subject) for fetus, points in fetuses.items()}
    if not (marks := [mark for own in lines.values() for mark in own]):
        return None
    whole = centile_curves(chart, subject)
    first = max(ceil(whole[50][0][0]), floor(min(weeks for weeks, _, _ in marks)) - 3)
    last = min(floor(whole[50][-1][0]), ceil(max(weeks for weeks, _, _ in marks)) + 4)
    curves = {c: [(t, v) for t, v in curve if first <= t <= last] for c, curve in whole.items()}
    values = [curves[3][0][1], curves[97][-1][1], *(value for _, value, _ in marks)]
    step = next(
        s for s in (5, 10, 20, 50, 100, 250, 500, 1000) if max(values) - min(values) <= 8 * s
    )
    low, high = floor(min(values) / step) * step, ceil(max(values) / step) * step

    def at(weeks: float, value: float) -> tuple[float, float]:
        across, up = (weeks - first) / (last - first), (value - low) / (high - low)
        return LEFT + across * (RIGHT - LEFT), BOTTOM - up * (BOTTOM - TOP)

    drawn = {centile: [at(*point) for point in curve] for centile, curve in curves.items()}
    elements = []
    for value in range(low, high + 1, step):
        elements.append(line([at(first, value), at(last, value)], "#e4e9ee"))
        elements.append(
            text(LEFT - 6, at(first, value)[1] + 4, str(value), size=FONT, anchor="end")
        )
    for weeks in range(first + first % 2, last + 1, 2):
        elements.append(
            text(at(weeks, low)[0], BOTTOM + 17, str(weeks), size=FONT, anchor="middle")
        )
    elements.append(area([*drawn[10], *reversed(drawn[90])], "#dbe9f4"))
    label_y = float(HEIGHT)
    for centile, points in drawn.items():
        elements.append(line(points, "#6b8fae", dash=4 * (centile in (3, 97))))
        label_y = min(points[-1][1] + 4, label_y - 11)
        elements.append(text(RIGHT + 4, label_y, str(centile), size=FONT - 1, colour="#44607a"))
    for index, (fetus, own) in enumerate(lines.items()):
        colour, dash = _STROKES[index % len(_STROKES)]
        places = [at(weeks, value) for weeks, value, _ in own]
        elements.append(line(places, colour, width=2, dash=dash))
        for (x, y), (_, _, fell) in zip(places, own, strict=True):
            triangle = area([(x - 9, y - 6), (x + 9, y - 6), (x, y + 10)], _FALL)
            elements.append(triangle if fell else dot(x, y, 5, colour, edge="#fff"))
        for x, y in places[-1:]:
            elements.append(text(x + 12, y + 6, fetus, size=FONT + 3, colour=colour))
    axis = render(say("Weeks of gestation"))
    elements.append(text((LEFT + RIGHT) / 2, HEIGHT - 6, axis, size=FONT, anchor="middle"))
    return document(WIDTH, HEIGHT, render(title), elements)


def _marks(points: Sequence[Point], subject: Subject) -> list[tuple[float, float, bool]]:
    marks = []
    for _, growth in points:
        placed = growth.weight if subject == "weight" else growth.biometry[subject]
        value = growth.weight.grams if subject == "weight" else growth.biometry[subject].mm
        if value and growth.dating.ga_days and (placed.centile is not None or placed.beyond):
            fell = any((one.code, one.subject) == ("falling", subject) for one in growth.findings)
            marks.append((growth.dating.ga_days / 7, value, fell))
    return marks
