"""`gravida growth`: weight and centiles from typed measurements."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from gravida.cli import pregnancy
from gravida.cli.options import DISCLAIMER, AsJson, plain_json, text_option
from gravida.errors import UsageError

if TYPE_CHECKING:
    from gravida.growth import Growth, Measure, Measurement, Size, Weight


def growth(
    *,
    ga: pregnancy.Ga = None,
    lmp: pregnancy.Lmp = None,
    edd: pregnancy.Edd = None,
    scan_date: pregnancy.ScanDate = None,
    crl: pregnancy.Crl = None,
    crl_date: pregnancy.CrlDate = None,
    hc: pregnancy.Hc = None,
    bpd: pregnancy.Bpd = None,
    bpd_outer_inner: pregnancy.BpdOuterInner = None,
    ofd: pregnancy.Ofd = None,
    ac: pregnancy.Ac = None,
    fl: pregnancy.Fl = None,
    chart: pregnancy.ChartName = "intergrowth",
    formula: Annotated[
        str | None,
        text_option("NAME", "Another weight formula, such as hadlock-ac-fl. No centile."),
    ] = None,
    earlier_weight_centile: pregnancy.EarlierWeight = None,
    earlier_ac_centile: pregnancy.EarlierAc = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="Use sizes that look out of proportion.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Estimate the weight and place measurements on a growth chart."""
    from gravida.growth import Size, assess_growth

    mm = pregnancy.parse_sizes(
        {"hc": hc, "bpd": bpd, "ofd": ofd, "ac": ac, "fl": fl}, bpd_outer_inner
    )
    dates = pregnancy.parse_dates(
        ga=ga, lmp=lmp, edd=edd, scan_date=scan_date, crl=crl, crl_date=crl_date
    )
    if not mm and all(text is None for text in (ga, lmp, edd, crl)):
        raise UsageError("Give measurements and an age: --ga 32+0 --hc 295 --ac 275 --fl 60.")
    if scan_date is None and (lmp or edd or crl_date):
        raise UsageError("Give the day to count to: --scan-date DATE, or --scan-date today.")
    sizes: dict[Measure, Size] = {m: Size(mm=value, accepted=accept) for m, value in mm.items()}
    earlier = pregnancy.parse_earlier(earlier_weight_centile, earlier_ac_centile)
    result = assess_growth(dates, sizes, chart=chart, formula=formula, earlier=earlier)
    for finding in result.findings:
        if finding.code == "unusable_dates":
            raise UsageError(str(finding.message))
    typer.echo(plain_json(result) if as_json else "\n".join(_lines(result)))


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
    yield DISCLAIMER


def _place(placed: Measurement | Weight) -> str:
    if placed.centile is None:
        return str(placed.reason)
    centile = {0.0: "<0.1", 100.0: ">99.9"}.get(placed.centile, str(placed.centile))
    return f"centile {centile:>5}" + ("" if placed.z is None else f"  z {placed.z:+z.2f}")
