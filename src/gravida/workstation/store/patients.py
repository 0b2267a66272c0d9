"""Whose an examination is. Two patients are one only if everything known of them agrees."""

import re
import unicodedata
from datetime import date
from typing import NamedTuple, Self

from sqlalchemy import Connection, delete, exists, insert, select, update

from gravida.growth.dating import TERM_DAYS
from gravida.imaging.study import Study
from gravida.workstation.errors import NotFoundError
from gravida.workstation.store.database import new_id
from gravida.workstation.store.tables import examinations, patients, pregnancies

# Days after the due date that a scan may still come, and between two scans without any dates.
_OVERDUE, _UNDATED_APART = 21, 182
# Dates that differ by more belong to two pregnancies, as after a miscarriage.
_REDATED = 56


def fold(text: str) -> str:
    """Words without case, accents or punctuation."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    plain = "".join(sign for sign in letters if not unicodedata.combining(sign))
    return " ".join(re.findall(r"[^\W_]+", plain))


class Identity(NamedTuple):
    """`name` has DICOM's form, Family^Given."""

    identifier: str = ""
    name: str = ""
    birth_date: date | None = None

    @classmethod
    def of(cls, study: Study) -> Self:
        return cls(study.patient_id or "", study.patient_name or "", study.birth_date)

    @property
    def family_and_given(self) -> tuple[str, str]:
        family, _, given = self.name.partition("=")[0].partition("^")
        return family, given.replace("^", " ").strip()

    @property
    def shown(self) -> str:
        return ", ".join(filter(None, self.family_and_given))

    def agrees_with(self, other: "Identity") -> bool:
        born = {self.birth_date, other.birth_date} - {None}
        same = (self.identifier, fold(self.name)) == (other.identifier, fold(other.name))
        return same and len(born) < 2

    def written_in(self, study: Study) -> Study:
        named = {"patient_id": self.identifier or None, "patient_name": self.name or None}
        return study.model_copy(update=named | {"birth_date": self.birth_date or study.birth_date})


IDENTITY = patients.c.identifier, patients.c.name, patients.c.birth_date


def patient_of(db: Connection, pregnancy: str) -> tuple[str, Identity]:
    query = select(patients.c.id, *IDENTITY).join(pregnancies).where(pregnancies.c.id == pregnancy)
    if not (row := db.execute(query).first()):
        raise NotFoundError("There is no such pregnancy. It may have been deleted.")
    return row.id, Identity(*row[1:])


def pregnancy_for(
    db: Connection, who: Identity, day: date, *, lmp: date | None = None, new: bool = False
) -> str:
    """Her pregnancy that `day` falls in, or a new one. A name alone matches nobody."""
    patient = _known(db, who)
    if patient is None:
        patient = new_id()
        db.execute(insert(patients).values(id=patient, search=_search(who), **who._asdict()))
    hers = select(pregnancies).where(pregnancies.c.patient_id == patient)
    for known in () if new else db.execute(hers.order_by(pregnancies.c.day.desc())).all():
        if known.edd is None:
            fits = abs((day - known.day).days) <= _UNDATED_APART
        else:
            fits = -_OVERDUE <= (known.edd - day).days <= TERM_DAYS
            fits &= not lmp or abs((known.edd - lmp).days - TERM_DAYS) <= _REDATED
        if fits:
            return str(known.id)
    pregnancy = new_id()
    db.execute(insert(pregnancies).values(id=pregnancy, patient_id=patient, day=day, urgency=0))
    return pregnancy


def drop_if_empty(db: Connection, pregnancy: str) -> None:
    """A name typed by mistake must not stay behind once its examination has gone."""
    patient, _ = patient_of(db, pregnancy)
    used = exists().where(examinations.c.pregnancy_id == pregnancy)
    db.execute(delete(pregnancies).where(pregnancies.c.id == pregnancy, ~used))
    used = exists().where(pregnancies.c.patient_id == patient)
    db.execute(delete(patients).where(patients.c.id == patient, ~used))


def _known(db: Connection, who: Identity) -> str | None:
    if not who.identifier or not (who.name or who.birth_date):
        return None
    alike = select(patients.c.id, *IDENTITY).where(patients.c.identifier == who.identifier)
    same = [
        row
        for row in db.execute(alike)
        if who.agrees_with(Identity(*row[1:])) and (who.name or row.birth_date)
    ]
    if len(same) != 1:
        return None
    if who.birth_date and not same[0].birth_date:
        known = update(patients).where(patients.c.id == same[0].id)
        db.execute(known.values(birth_date=who.birth_date, search=_search(who)))
    return str(same[0].id)


def _search(who: Identity) -> str:
    return fold(f"{who.name} {who.identifier} {who.birth_date or ''}")
