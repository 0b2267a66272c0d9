"""What a pregnancy's other visits mean for one examination."""

from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from gravida.assessment.conclude import dates_of
from gravida.assessment.record import Evidence, Inputs
from gravida.assessment.triage import is_small
from gravida.growth import DEFAULT_CHART, Dates, Earlier, Growth, Measure, Size, assess_growth
from gravida.growth.dating import date_pregnancy
from gravida.workstation.store.drafts import Draft


class Point(NamedTuple):
    """A visit's sizes, placed again on the dates and the chart that all its points share."""

    visit: Draft
    growth: Growth


def in_context(
    inputs: Inputs, evidence: Evidence, others: Sequence[Draft], *, own_dates: bool
) -> Inputs:
    """With the pregnancy's dates, this fetus's earlier centiles, and whether its twin is small."""
    if not own_dates:
        dates, chart = _pregnancy_dates(others, dated=_is_dated(dates_of(Dates(), evidence)))
        dates = dates.model_copy(update={"scan_date": inputs.dates.scan_date})
        inputs = inputs.model_copy(update={"dates": dates, "chart": chart})
    dating, _ = date_pregnancy(dates_of(inputs.dates, evidence), {})
    day, fetus, before = dating.given.scan_date, evidence.fetus or "", []
    if day and dating.edd and dating.independent:
        earlier = [one for one in others if one.scan_date and one.scan_date < day]
        before = series([one for one in earlier if one.fetus == fetus], dating.edd, inputs.chart)
    twins = [one for one in others if one.scan_date == day and one.fetus not in ("", fetus)]
    small_twin = any(is_small(twin.assessment.growth_findings) for twin in twins)
    return inputs.model_copy(update={"earlier": _highest(before), "small_twin": small_twin})


def series(visits: Sequence[Draft], edd: date, chart: str) -> list[Point]:
    """One fetus's visits, earliest first. Doubtful sizes stay out, and each fall is a finding."""
    points: list[Point] = []
    for visit in visits:
        measured = visit.assessment.biometry.items()
        sizes = tuple((name, size.mm) for name, size in measured if size.mm and not size.doubtful)
        if sizes and visit.scan_date:
            before = _highest([point for point in points if point.visit.day < visit.day])
            dates = Dates(scan_date=visit.scan_date, edd=edd)
            points.append(Point(visit, _placed(dates, sizes, chart, before)))
    return points


def latest_dated(visits: Sequence[Draft]) -> Draft | None:
    """The visit whose due date and chart the whole pregnancy is shown on."""
    dated = [one for one in visits if one.assessment.dating.independent and one.scan_date]
    return max(reversed(dated), key=lambda one: one.choices.own_dates, default=None)


@lru_cache(maxsize=256)
def _placed(
    dates: Dates, mm: tuple[tuple[Measure, float], ...], chart: str, earlier: Earlier
) -> Growth:
    """Remembered, since every edit looks at every visit of the pregnancy again."""
    sizes = {name: Size(mm=length, accepted=True) for name, length in mm}
    return assess_growth(dates, sizes, chart=chart, earlier=earlier)


def _highest(points: Sequence[Point]) -> Earlier:
    """A slow fall over several visits counts as much as one between two."""

    def highest(placed: list[tuple[float | None, str | None]]) -> float | None:
        centiles = [99 if beyond == "above" else centile for centile, beyond in placed]
        return max((centile for centile in centiles if centile is not None), default=None)

    weights = [point.growth.weight for point in points]
    girths = [point.growth.biometry["ac"] for point in points]
    return Earlier(
        weight_centile=highest([(one.centile, one.beyond) for one in weights]),
        ac_centile=highest([(one.centile, one.beyond) for one in girths]),
    )


def _pregnancy_dates(visits: Sequence[Draft], *, dated: bool) -> tuple[Dates, str]:
    """The latest that someone entered, or else another visit's LMP unless this one is `dated`."""
    for visit in reversed(visits):
        given, dating = visit.assessment.inputs.dates, visit.assessment.dating
        unusable = any(one.code == "unusable_dates" for one in visit.assessment.growth_findings)
        if not visit.choices.own_dates or (unusable and visit.scan_date):
            continue
        # An age, or a CRL without its date, means something only on the day of its own scan.
        crl_date = given.crl_mm and (given.crl_date or visit.scan_date)
        dates = Dates(
            lmp=dating.given.lmp,
            edd=dating.edd if dating.source == "stated" else given.edd,
            crl_mm=given.crl_mm if crl_date else None,
            crl_date=crl_date or None,
        )
        if dates != Dates():
            return dates, visit.assessment.inputs.chart
    stated = [dates_of(Dates(), visit.assessment.evidence).lmp for visit in reversed(visits)]
    return Dates(lmp=None if dated else next(filter(None, stated), None)), DEFAULT_CHART


def _is_dated(dates: Dates) -> bool:
    return bool(dates.lmp or dates.edd or dates.ga_days)
