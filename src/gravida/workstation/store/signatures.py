"""Signed reports. Each is a frozen copy, and a later change makes a new version."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, insert, select, update

from gravida.assessment.record import Assessment
from gravida.errors import UsageError
from gravida.reports.signature import Signature
from gravida.workstation.errors import ConflictError, NotFoundError
from gravida.workstation.store import drafts
from gravida.workstation.store.accounts import User
from gravida.workstation.store.database import Store, log, now
from gravida.workstation.store.intakes import is_arriving
from gravida.workstation.store.patients import patient_of
from gravida.workstation.store.tables import examinations, pregnancies, reports


class Signed(NamedTuple):
    assessment: Assessment
    signature: Signature
    language: str


def sign(
    store: Store, user: User, examination: str, *, revision: int, name: str, language: str
) -> Signature:
    """Sign exactly the `revision` that the signer saw. An account signs with its own name."""
    if not (name := user.full_name or name.strip()):
        raise UsageError("Give the name of the clinician who signs.")
    with store.writing() as db:
        draft = drafts.load(db, examination, revision=revision)
        if draft.state != "ready" or is_arriving(db, [examination]):
            raise ConflictError("Some of this examination's files have not been read yet.")
        if draft.signed:
            raise ConflictError("This report is already signed, and has not changed since.")
        if not draft.assessment.has_results:
            raise UsageError("There is nothing to sign: nothing has been assessed.")
        _, who = patient_of(db, draft.pregnancy_id)
        if not (who.name or who.identifier):
            raise UsageError("Enter the patient's name or ID before signing.")
        version = len(signatures_of(db, examination)) + 1
        db.execute(
            insert(reports).values(
                examination_id=examination,
                version=version,
                signed_by=name,
                account=user.account,
                signed_at=now(),
                language=language,
                assessment=draft.assessment.model_dump_json(),
            )
        )
        own = examinations.c.id == examination
        db.execute(update(examinations).where(own).values(signed_revision=revision))
        edd = db.scalar(select(pregnancies.c.edd).where(pregnancies.c.id == draft.pregnancy_id))
        drafts.sum_up(db, draft.pregnancy_id, edd)
        log(db, user.who, "signed", examination, f"version {version}, by {name}")
        return signatures_of(db, examination)[-1]


def signatures_of(db: Connection, examination: str) -> list[Signature]:
    """Earliest first, in the workstation's time zone."""
    query = select(reports.c.signed_by, reports.c.signed_at, reports.c.version)
    rows = db.execute(query.where(reports.c.examination_id == examination).order_by("version"))
    return [
        Signature(name=name, at=datetime.fromisoformat(at).astimezone(), version=version)
        for name, at, version in rows
    ]


def signed_report(db: Connection, examination: str, version: int) -> Signed:
    signatures = signatures_of(db, examination)
    if not 1 <= version <= len(signatures):
        raise NotFoundError(f"This examination has no signed version {version}.")
    this = reports.c.examination_id == examination, reports.c.version == version
    text, language = db.execute(select(reports.c.assessment, reports.c.language).where(*this)).one()
    return Signed(Assessment.model_validate_json(text), signatures[version - 1], language)
