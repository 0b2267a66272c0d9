"""`gravida growth`: weight and centiles from typed measurements."""

from __future__ import annotations

import json
from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from gravida.cli.options import AsJson
from gravida.errors import InputError, UsageError

if TYPE_CHECKING:
    from gravida.growth import Dates, Growth, Measure, Measurement, Size, Weight
    from gravida.units import Quantity


def _text(metavar: str, description: str) -> object:
    return typer.Option(metavar=metavar, help=description, show_default=False)


Ga = Annotated[str | None, _text("32+4", "Age on the day of the scan, known before it.")]
Lmp = Annotated[str | None, _text("DATE", "First day of the last menstrual period.")]
Edd = Annotated[str | None, _text("DATE", "Agreed due date.")]
ScanDate = Annotated[str | None, _text("DATE", "Day of the scan: year-month-day, or 'today'.")]
Crl = Annotated[str | None, _text("MM", "Crown-rump length, of this scan or an earlier one.")]
CrlDate = Annotated[str | None, _text("DATE", "Day of an earlier crown-rump length.")]
ChartName = Annotated[
    str,
    typer.Option(
        metavar="NAME", help="intergrowth, intergrowth-2017, who, who-female, who-male or hadlock."
    ),
]
EarlierWeight = Annotated[
    float | None, _text("CENTILE", "Weight centile at an earlier scan, on the same chart.")
]
EarlierAc = Annotated[
    float | None, _text("CENTILE", "AC centile at an earlier scan, on the same chart.")
]


def growth(
    *,
    ga: Ga = None,
    lmp: Lmp = None,
    edd: Edd = None,
    scan_date: ScanDate = None,
    crl: Crl = None,
    crl_date: CrlDate = None,
    hc: Annotated[str | None, _text("MM", "Head circumference.")] = None,
    bpd: Annotated[str | None, _text("MM", "Biparietal diameter, outer to outer edge.")] = None,
    bpd_outer_inner: Annotated[
        str | None, _text("MM", "Biparietal diameter, outer to inner edge.")
    ] = None,
    ofd: Annotated[str | None, _text("MM", "Occipitofrontal diameter.")] = None,
    ac: Annotated[str | None, _text("MM", "Abdominal circumference.")] = None,
    fl: Annotated[str | None, _text("MM", "Femur length.")] = None,
    chart: ChartName = "intergrowth",
    formula: Annotated[
        str | None, _text("NAME", "Another weight formula, such as hadlock-ac-fl. No centile.")
    ] = None,
    earlier_weight_centile: EarlierWeight = None,
    earlier_ac_centile: EarlierAc = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="Use sizes that look out of proportion.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Estimate the weight and place measurements on a growth chart."""
    from gravida.growth import Earlier, Size, assess_growth
    from gravida.growth.sizes import LENGTHS, bpd_outer_to_outer

    if bpd is not None and bpd_outer_inner is not None:
        raise UsageError("Give only one of --bpd and --bpd-outer-inner.")
    typed: dict[Measure, str | None] = {"hc": hc, "bpd": bpd, "ofd": ofd, "ac": ac, "fl": fl}
    mm = {m: _length(LENGTHS[m], text) for m, text in typed.items() if text is not None}
    if bpd_outer_inner is not None:
        mm["bpd"] = bpd_outer_to_outer(_length(LENGTHS["bpd"], bpd_outer_inner))
    dates = parse_dates(ga=ga, lmp=lmp, edd=edd, scan_date=scan_date, crl=crl, crl_date=crl_date)
    if not mm and all(text is None for text in (ga, lmp, edd, crl)):
        raise UsageError("Give measurements and an age: --ga 32+0 --hc 295 --ac 275 --fl 60.")
    if scan_date is None and (lmp or edd or crl_date):
        raise UsageError("Give the day to count to: --scan-date DATE, or --scan-date today.")
    for centile in (earlier_weight_centile, earlier_ac_centile):
        if centile is not None and not 0 <= centile <= 100:
            raise UsageError(f"An earlier centile must be from 0 to 100, got {centile:g}.")
    sizes: dict[Measure, Size] = {m: Size(mm=value, accepted=accept) for m, value in mm.items()}
    earlier = Earlier(weight_centile=earlier_weight_centile, ac_centile=earlier_ac_centile)
    result = assess_growth(dates, sizes, chart=chart, formula=formula, earlier=earlier)
    for finding in result.findings:
        if finding.code == "unusable_dates":
            raise UsageError(str(finding.message))
    typer.echo(_json(result) if as_json else "\n".join(_lines(result)))


def parse_dates(
    *,
    ga: str | None,
    lmp: str | None,
    edd: str | None,
    scan_date: str | None,
    crl: str | None,
    crl_date: str | None,
) -> Dates:
    """The dating options as a record."""
    from gravida.growth import Dates, parse_age, parse_date
    from gravida.growth.ageing import CRL

    days = {"lmp": lmp, "edd": edd, "scan_date": scan_date, "crl_date": crl_date}
    return Dates(
        ga_days=None if ga is None else parse_age(ga),
        crl_mm=None if crl is None else _length(CRL, crl),
        **{name: parse_date(text) for name, text in days.items() if text is not None},
    )


def _json(result: Growth) -> str:
    """Records as JSON objects, with each message as plain English."""
    from gravida.messages import Message

    return json.dumps(
        result, default=lambda item: str(item) if isinstance(item, Message | date) else vars(item)
    )


def _length(quantity: Quantity, text: str) -> float:
    try:
        return quantity.read(text)
    except InputError as error:
        raise UsageError(str(error)) from None


def _lines(result: Growth) -> Iterator[str]:
    dating, weight, chart = result.dating, result.weight, result.chart
    yield f"Age     {dating.description}" + (f" Due {dating.edd}." if dating.edd else "")
    for measure, size in result.biometry.items():
        if size.mm is not None:
            place = f"Doubtful. {size.doubt}" if size.doubtful else _place(size)
            yield f"{measure.upper():<6}{size.mm:7.1f} mm  {place}"
    if weight.interval:
        yield f"Weight{weight.grams:7} g   {_place(weight)}"
        yield f"        95% interval {weight.interval[0]} to {weight.interval[1]} g"
    else:
        yield f"Weight  Not assessed. {weight.reason}"
    yield ""
    yield from (f"{finding.level.capitalize()}: {finding.message}" for finding in result.findings)
    yield f"Sizes on {chart.biometry}; weight by {weight.formula} on {chart.weight}."
    if result.biometry["bpd"].mm:
        yield f"BPD is shown outer-outer and charted {chart.bpd_convention}."
    yield "Decision support, not a certified medical device."


def _place(placed: Measurement | Weight) -> str:
    if placed.centile is None:
        return str(placed.reason)
    centile = {0.0: "<0.1", 100.0: ">99.9"}.get(placed.centile, str(placed.centile))
    return f"centile {centile:>5}" + ("" if placed.z is None else f"  z {placed.z:+z.2f}")
