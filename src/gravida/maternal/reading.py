"""Read patients from a CSV or Excel table."""

from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from gravida.errors import InputError
from gravida.maternal.answers import (
    CONDITIONS,
    DANGER_SIGNS,
    PARSERS,
    Parser,
    join,
    quantity,
    yes_or_no,
)
from gravida.maternal.vitals import QUANTITIES, Vitals
from gravida.tables import Table, read_table

_SUGAR = ("glucose", "blood glucose", "blood sugar", "sugar", "BS", "BG")
_SIGNS = {str(sign): others for sign, others in DANGER_SIGNS.items() if sign != "unspecified"}


def _spellings(side: str) -> list[str]:
    names = ("BP", "pressure", "blood pressure")
    return [text for name in names for text in (f"{side} {name}", f"{name} {side}")]


COLUMNS: dict[str, tuple[str, ...]] = {
    "age": ("maternal age", "mother's age", "edad"),
    "pressure": ("BP", "blood pressure", "presión arterial", "tension artérielle"),
    "systolic": ("SBP", "sys", "sistólica", "systolique", *_spellings("systolic")),
    "diastolic": ("DBP", "dia", "diastólica", "diastolique", *_spellings("diastolic")),
    "glucose": (*_SUGAR, *(f"random {name}" for name in _SUGAR), "RBS", "glucosa", "glycémie"),
    "fasting_glucose": (
        *(f"fasting {name}" for name in _SUGAR),
        *(f"{name} fasting" for name in _SUGAR),
        "FBS",
        "FBG",
    ),
    "glucose_timing": (),
    "temperature": ("temp", "body temp", "body temperature", "temperatura"),
    "pulse": ("heart rate", "HR", "pulse rate", "maternal heart rate", "pulso", "pouls"),
    "bmi": ("body mass index", "IMC"),
    "proteinuria": ("urine protein", "protein", "dipstick", "urine albumin", "protéinurie"),
    "symptoms": (),
    "headache": (),
    "swelling": ("oedema", "edema"),
    "danger_signs": ("danger sign",),
    "reduced_movements": ("reduced fetal movements", "reduced fetal movement", "RFM"),
    "history": ("medical history",),
    **_SIGNS,
    **{str(condition): others for condition, others in CONDITIONS.items()},
}
# A first row of "y" is a patient's answers, not a row of units.
UNITS = {spelling for each in QUANTITIES.values() for spelling in each.spellings} - {"y"}


class Patients(NamedTuple):
    """Both by row number, as a spreadsheet shows it. `ignored` holds the unknown headers."""

    vitals: dict[int, Vitals]
    errors: dict[int, str]
    ignored: list[str]


def read_patients(path: Path) -> Patients:
    """Every row's vitals or its error."""
    table = read_table(path, COLUMNS, units=UNITS)
    parsers = column_parsers(table)
    patients = Patients({}, {}, table.ignored)
    for row in table.rows:
        try:
            answers = [parse(text) for name, parse in parsers if (text := table.text(row, name))]
            if not answers:
                raise InputError("The row has no value in any known column.")
            patients.vitals[row.number] = join(answers)
        except InputError as error:
            patients.errors[row.number] = str(error)
    return patients


def read_patient(path: Path) -> Vitals:
    """The one patient in a file. More are refused, so that two are never taken for one."""
    patients = read_patients(path)
    if (count := len(patients.vitals) + len(patients.errors)) != 1:
        raise InputError(
            f"{path} must hold one patient, but has {count} rows. "
            "Use `gravida risk maternal` for many."
        )
    for number, error in patients.errors.items():
        raise InputError(f"{path}, row {number}: {error}")
    return next(iter(patients.vitals.values()))


def column_parsers(table: Table) -> list[tuple[str, Parser]]:
    """A parser for each known column. Vital signs repeat a great deal, so each remembers."""
    try:
        return [(name, cache(_parser(table, name))) for name in table.columns if name in COLUMNS]
    except InputError as error:
        raise InputError(f"{table.path}, header: {error}") from None


def _parser(table: Table, name: str) -> Parser:
    column = table.columns[name]
    if name in _SIGNS or name in CONDITIONS:
        field = "history" if name in CONDITIONS else "danger_signs"
        return lambda text: {field: (name,) if yes_or_no(column.header, text) else ()}
    if name in ("headache", "swelling"):
        return lambda text: {"symptoms": yes_or_no(column.header, text)}
    if name == "pressure" and column.unit:
        QUANTITIES["systolic"].unit(column.unit)
    field = name.removeprefix("fasting_")
    if field not in QUANTITIES:
        return PARSERS[name]
    measured = QUANTITIES[field]
    if column.unit:
        parse = partial(quantity, field, unit=measured.unit(column.unit))
    else:
        texts = (table.text(row, name) or "" for row in table.rows if not row.fault)
        seen = measured.units_seen(texts if len(measured.units) > 1 else ())
        parse = partial(quantity, field, beside=seen)
    return parse if field == name else lambda text: parse(text) | {"glucose_timing": "fasting"}
