"""The options for dates, charts and typed sizes, which several commands share."""

from typing import TYPE_CHECKING, Annotated

from gravida.cli.options import text_option
from gravida.errors import UsageError

if TYPE_CHECKING:
    from gravida.growth import Dates, Earlier, Measure

Text = str | None

Ga = Annotated[Text, text_option("32+4", "Age on the day of the scan, known before it.")]
Lmp = Annotated[Text, text_option("DATE", "First day of the last menstrual period.")]
Edd = Annotated[Text, text_option("DATE", "Agreed due date.")]
ScanDate = Annotated[Text, text_option("DATE", "Day of the scan: year-month-day, or 'today'.")]
Crl = Annotated[Text, text_option("MM", "Crown-rump length, of this scan or an earlier one.")]
CrlDate = Annotated[Text, text_option("DATE", "Day of an earlier crown-rump length.")]
ChartName = Annotated[
    str,
    text_option(
        "NAME", "intergrowth (the default), intergrowth-2017, who, who-female, who-male or hadlock."
    ),
]
EarlierWeight = Annotated[
    float | None, text_option("CENTILE", "Weight centile at an earlier scan, on the same chart.")
]
EarlierAc = Annotated[
    float | None, text_option("CENTILE", "AC centile at an earlier scan, on the same chart.")
]
Hc = Annotated[Text, text_option("MM", "Measured head circumference.")]
Bpd = Annotated[Text, text_option("MM", "Measured biparietal diameter, outer to outer edge.")]
BpdOuterInner = Annotated[
    Text, text_option("MM", "Measured biparietal diameter, outer to inner edge.")
]
Ofd = Annotated[Text, text_option("MM", "Measured occipitofrontal diameter.")]
Ac = Annotated[Text, text_option("MM", "Measured abdominal circumference.")]
Fl = Annotated[Text, text_option("MM", "Measured femur length.")]


def parse_dates(
    *, ga: Text, lmp: Text, edd: Text, scan_date: Text, crl: Text, crl_date: Text
) -> "Dates":
    from gravida.growth import Dates, parse_age, parse_date
    from gravida.growth.ageing import CRL
    from gravida.units import typed_length

    days = {"lmp": lmp, "edd": edd, "scan_date": scan_date, "crl_date": crl_date}
    return Dates(
        ga_days=None if ga is None else parse_age(ga),
        crl_mm=None if crl is None else typed_length(CRL, crl),
        **{name: parse_date(text) for name, text in days.items() if text is not None},
    )


def parse_earlier(weight: float | None, ac: float | None) -> "Earlier":
    from gravida.growth import Earlier

    for centile in (weight, ac):
        if centile is not None and not 0 <= centile <= 100:
            raise UsageError(f"An earlier centile must be from 0 to 100, got {centile:g}.")
    return Earlier(weight_centile=weight, ac_centile=ac)


def parse_sizes(texts: "dict[Measure, Text]", bpd_outer_inner: Text) -> "dict[Measure, float]":
    """In millimetres, with BPD outer to outer."""
    from gravida.growth.sizes import LENGTHS, bpd_outer_to_outer
    from gravida.units import typed_length

    mm = {m: typed_length(LENGTHS[m], text) for m, text in texts.items() if text is not None}
    if bpd_outer_inner is not None:
        if "bpd" in mm:
            raise UsageError("Give only one of --bpd and --bpd-outer-inner.")
        mm["bpd"] = bpd_outer_to_outer(typed_length(LENGTHS["bpd"], bpd_outer_inner))
    return mm
