"""The first schema. Users' databases have run this: never change it."""

from alembic import op

revision = "0001"
down_revision = None

_SCHEMA = """
CREATE TABLE patients (
    id TEXT NOT NULL PRIMARY KEY, identifier TEXT NOT NULL, name TEXT NOT NULL, birth_date DATE,
    search TEXT NOT NULL
);
CREATE INDEX patients_by_identifier ON patients (identifier);
CREATE TABLE pregnancies (
    id TEXT NOT NULL PRIMARY KEY, patient_id TEXT NOT NULL, edd DATE, day DATE NOT NULL,
    urgency INTEGER NOT NULL,
    FOREIGN KEY (patient_id) REFERENCES patients (id) ON DELETE CASCADE
);
CREATE INDEX pregnancies_by_patient ON pregnancies (patient_id);
CREATE INDEX pregnancies_by_urgency ON pregnancies (urgency, day);
CREATE TABLE examinations (
    id TEXT NOT NULL PRIMARY KEY, pregnancy_id TEXT NOT NULL, created_at TEXT NOT NULL,
    state TEXT NOT NULL, attempts INTEGER NOT NULL, revision INTEGER NOT NULL,
    signed_revision INTEGER, day DATE NOT NULL, fetus TEXT NOT NULL, study_uid TEXT,
    urgency INTEGER NOT NULL, ga_days INTEGER, grams INTEGER, centile FLOAT,
    corrected BOOLEAN NOT NULL,
    FOREIGN KEY (pregnancy_id) REFERENCES pregnancies (id) ON DELETE CASCADE
);
CREATE INDEX examinations_by_pregnancy ON examinations (pregnancy_id);
CREATE INDEX examinations_by_urgency ON examinations (urgency, day, created_at);
CREATE INDEX examinations_by_state ON examinations (state);
CREATE INDEX examinations_by_study ON examinations (study_uid);
CREATE TABLE drafts (
    examination_id TEXT NOT NULL PRIMARY KEY, choices TEXT NOT NULL, assessment TEXT NOT NULL,
    FOREIGN KEY (examination_id) REFERENCES examinations (id) ON DELETE CASCADE
);
CREATE TABLE reports (
    examination_id TEXT NOT NULL, version INTEGER NOT NULL, signed_by TEXT NOT NULL, account TEXT,
    signed_at TEXT NOT NULL, language TEXT NOT NULL, assessment TEXT NOT NULL,
    PRIMARY KEY (examination_id, version),
    FOREIGN KEY (examination_id) REFERENCES examinations (id) ON DELETE CASCADE
);
CREATE TRIGGER reports_are_frozen BEFORE UPDATE ON reports
    BEGIN SELECT RAISE(ABORT, 'A signed report cannot be changed.'); END;
CREATE TABLE intakes (
    id TEXT NOT NULL PRIMARY KEY, origin TEXT NOT NULL, target_id TEXT, state TEXT NOT NULL,
    attempts INTEGER NOT NULL, expected INTEGER, changes INTEGER NOT NULL,
    created_at TEXT NOT NULL, changed_at TEXT NOT NULL, problems TEXT,
    FOREIGN KEY (target_id) REFERENCES examinations (id) ON DELETE SET NULL
);
CREATE INDEX intakes_by_state ON intakes (state);
CREATE INDEX intakes_by_target ON intakes (target_id);
CREATE TABLE sources (
    examination_id TEXT NOT NULL, intake_id TEXT NOT NULL, listing TEXT NOT NULL,
    PRIMARY KEY (examination_id, intake_id),
    FOREIGN KEY (examination_id) REFERENCES examinations (id) ON DELETE CASCADE,
    FOREIGN KEY (intake_id) REFERENCES intakes (id) ON DELETE CASCADE
);
CREATE INDEX sources_by_intake ON sources (intake_id);
CREATE TABLE erasures (path TEXT NOT NULL PRIMARY KEY);
CREATE TABLE events (
    id INTEGER NOT NULL PRIMARY KEY, at TEXT NOT NULL, who TEXT NOT NULL, action TEXT NOT NULL,
    subject TEXT NOT NULL, detail TEXT NOT NULL
);
CREATE INDEX events_by_subject ON events (subject);
CREATE TRIGGER events_are_frozen BEFORE UPDATE ON events
    BEGIN SELECT RAISE(ABORT, 'The log cannot be changed.'); END;
CREATE TRIGGER events_are_kept BEFORE DELETE ON events
    BEGIN SELECT RAISE(ABORT, 'The log cannot be changed.'); END;
CREATE TABLE accounts (
    id TEXT NOT NULL PRIMARY KEY, full_name TEXT NOT NULL, password_hash TEXT NOT NULL,
    failures INTEGER NOT NULL, locked_until TEXT
);
CREATE TABLE logins (
    token_hash TEXT NOT NULL PRIMARY KEY, account_id TEXT NOT NULL, expires_at TEXT NOT NULL,
    FOREIGN KEY (account_id) REFERENCES accounts (id) ON DELETE CASCADE
);
CREATE TABLE settings (name TEXT NOT NULL PRIMARY KEY, value TEXT NOT NULL);
"""


def upgrade() -> None:
    for statement in _SCHEMA.split(";\n")[:-1]:
        op.execute(statement)
