"""Draw one size on its chart's centile curves."""

from collections.abc import Callable
from math import ceil, floor

from gravida.growth import centile_curves
from gravida.growth.charts import Subject
from gravida.messages import Message, say
from gravida.reports.svg import area, document, dot, line, text

WIDTH, HEIGHT, FONT = 400, 270, 12
LEFT, RIGHT, TOP, BOTTOM = 44, 374, 12, 230
GRID, CURVE, INK = "#e4e9ee", "#6b8fae", "#10283c"
_STEPS = (5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 5000)


def growth_chart(
    chart: str,
    subject: Subject,
    *,
    title: Message,
    weeks: float,
    value: float,
    interval: tuple[float, float] | None,
    render: Callable[[Message], str] = str,
) -> str:
    """The 14 weeks around the scan, so that the curves stand apart and the interval shows."""
    whole = centile_curves(chart, subject)
    youngest, oldest = whole[50][0][0], whole[50][-1][0]
    first = int(max(youngest, min(floor(weeks) - 7, oldest - 14)))
    last = first + 14
    curves = {c: [(t, v) for t, v in curve if first <= t <= last] for c, curve in whole.items()}
    values = [value, *(interval or ()), curves[3][0][1], curves[97][-1][1]]
    step = next(step for step in _STEPS if (max(values) - min(values)) / step <= 6)
    low, high = floor(min(values) / step) * step, ceil(max(values) / step) * step

    def at(age: float, size: float) -> tuple[float, float]:
        across, up = (age - first) / (last - first), (size - low) / (high - low)
        return LEFT + across * (RIGHT - LEFT), BOTTOM - up * (BOTTOM - TOP)

    drawn = {centile: [at(*point) for point in curve] for centile, curve in curves.items()}
    elements = []
    for size in range(low, high + 1, step):
        elements.append(line([at(first, size), at(last, size)], GRID))
        elements.append(text(LEFT - 6, at(first, size)[1] + 4, str(size), size=FONT, anchor="end"))
    for age in range(first + first % 2, last + 1, 2):
        elements.append(line([at(age, low), at(age, high)], GRID))
        elements.append(text(at(age, low)[0], BOTTOM + 16, str(age), size=FONT, anchor="middle"))
    elements.append(area([*drawn[10], *reversed(drawn[90])], "#dbe9f4"))
    label_y = HEIGHT * 1.0
    for centile, points in drawn.items():
        dash = 4 if centile in (3, 97) else 0
        elements.append(line(points, CURVE, width=1.8 if centile == 50 else 1, dash=dash))
        label_y = min(points[-1][1] + 4, label_y - 11)
        elements.append(text(RIGHT + 4, label_y, str(centile), size=FONT - 1, colour="#44607a"))
    if interval:
        ends = [at(weeks, bound) for bound in interval]
        elements.append(line(ends, INK, width=1.6))
        elements += [line([(x - 4, y), (x + 4, y)], INK, width=1.6) for x, y in ends]
    elements.append(dot(*at(weeks, value), 4.5, INK, edge="#fff"))
    axis = render(say("Weeks of gestation"))
    elements.append(text((LEFT + RIGHT) / 2, HEIGHT - 6, axis, size=FONT, anchor="middle"))
    return document(WIDTH, HEIGHT, render(title), elements)
