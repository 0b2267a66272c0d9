"""The schema as it now stands. Every change to it needs a migration.

Ids are random, so that they say nothing of a patient. Times are UTC, in ISO 8601.
"""

from sqlalchemy import (
    Boolean,
    Column,
    Date,
    Float,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()


def _owner(name: str, table: str, *, primary_key: bool = False) -> Column[str]:
    key = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return Column(name, Text, key, nullable=False, primary_key=primary_key)


# `name` has DICOM's form, Family^Given. `search` is the other columns without case or accents.
patients = Table(
    "patients",
    metadata,
    Column("id", Text, primary_key=True),
    Column("identifier", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("birth_date", Date),
    Column("search", Text, nullable=False),
    Index("patients_by_identifier", "identifier"),
)

# All but the ids sum up the pregnancy's latest examinations, for the list.
pregnancies = Table(
    "pregnancies",
    metadata,
    Column("id", Text, primary_key=True),
    _owner("patient_id", "patients"),
    Column("edd", Date),
    Column("day", Date, nullable=False),
    Column("urgency", Integer, nullable=False),
    Index("pregnancies_by_patient", "patient_id"),
    Index("pregnancies_by_urgency", "urgency", "day"),
)

# One fetus at one visit. `state` is waiting (to be read), ready or failed. `day` is that of the
# scan, or of arrival where that is unknown. From `day` on, the columns sum up the draft.
examinations = Table(
    "examinations",
    metadata,
    Column("id", Text, primary_key=True),
    _owner("pregnancy_id", "pregnancies"),
    Column("created_at", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("signed_revision", Integer),
    Column("day", Date, nullable=False),
    Column("fetus", Text, nullable=False),
    Column("study_uid", Text),
    Column("urgency", Integer, nullable=False),
    Column("ga_days", Integer),
    Column("grams", Integer),
    Column("centile", Float),
    Column("corrected", Boolean, nullable=False),
    Index("examinations_by_pregnancy", "pregnancy_id"),
    Index("examinations_by_urgency", "urgency", "day", "created_at"),
    Index("examinations_by_state", "state"),
    Index("examinations_by_study", "study_uid"),
)

# The current `Assessment` and `Choices`, as JSON. Apart, so that lists never page through them.
drafts = Table(
    "drafts",
    metadata,
    _owner("examination_id", "examinations", primary_key=True),
    Column("choices", Text, nullable=False),
    Column("assessment", Text, nullable=False),
)

# Signed versions. A trigger refuses every update.
reports = Table(
    "reports",
    metadata,
    _owner("examination_id", "examinations", primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("signed_by", Text, nullable=False),
    Column("account", Text),
    Column("signed_at", Text, nullable=False),
    Column("language", Text, nullable=False),
    Column("assessment", Text, nullable=False),
)

# Files that came together, kept in intakes/<id>/. `origin` is upload, dicom or live, and `state`
# open, waiting or filed. `problems` lists, as JSON, the files that belong to no examination.
intakes = Table(
    "intakes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("origin", Text, nullable=False),
    Column("target_id", Text, ForeignKey("examinations.id", ondelete="SET NULL")),
    Column("state", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("expected", Integer),
    Column("changes", Integer, nullable=False),
    Column("created_at", Text, nullable=False),
    Column("changed_at", Text, nullable=False),
    Column("problems", Text),
    Index("intakes_by_state", "state"),
    Index("intakes_by_target", "target_id"),
)

# Which of an intake's files are an examination's: a `Listing`, as JSON.
sources = Table(
    "sources",
    metadata,
    _owner("examination_id", "examinations", primary_key=True),
    _owner("intake_id", "intakes", primary_key=True),
    Column("listing", Text, nullable=False),
    Index("sources_by_intake", "intake_id"),
)

# Paths, from the data folder, whose rows are gone. They are removed even after a crash.
erasures = Table("erasures", metadata, Column("path", Text, primary_key=True))

# The log. It names the staff and never a patient, so it outlives a deletion. Triggers guard it.
events = Table(
    "events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Text, nullable=False),
    Column("who", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Index("events_by_subject", "subject"),
)

accounts = Table(
    "accounts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("full_name", Text, nullable=False),
    Column("password_hash", Text, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("locked_until", Text),
)

logins = Table(
    "logins",
    metadata,
    Column("token_hash", Text, primary_key=True),
    _owner("account_id", "accounts"),
    Column("expires_at", Text, nullable=False),
)

settings = Table(
    "settings",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)
