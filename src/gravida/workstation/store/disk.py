"""Put files in the data folder, and take them out, so that a crash undoes neither."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, delete, insert, select

from gravida.workstation.errors import DiskFullError
from gravida.workstation.store.database import SCRATCH, Store, new_id
from gravida.workstation.store.tables import erasures

# Left free by new files, so that what has arrived can still be corrected and signed.
RESERVE_MB = 200


def check_room(store: Store, size: int) -> None:
    if shutil.disk_usage(store.folder).free < size + RESERVE_MB * 10**6:
        raise DiskFullError


@contextmanager
def scratch(store: Store) -> Iterator[Path]:
    """A private folder on the same disk. One that a crash leaves goes at the next start."""
    folder = store.folder / SCRATCH / new_id()
    folder.mkdir(0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def flush(path: Path) -> None:
    if path.is_file() or os.name == "posix":
        handle = os.open(path, os.O_RDWR if path.is_file() else os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def keep(store: Store, draft: Path, target: Path) -> None:
    """Move a finished file into place. It then survives a power cut."""
    draft.chmod(0o600)
    flush(draft)
    folders = [folder for folder in target.parents if store.folder in folder.parents]
    for folder in reversed(folders):
        folder.mkdir(0o700, exist_ok=True)
    draft.replace(target)
    for folder in folders:
        flush(folder)


def erase_later(store: Store, db: Connection, paths: Iterable[Path]) -> None:
    """The files go only if this transaction commits, at the next `erase`."""
    for path in paths:
        listed = path.relative_to(store.folder).as_posix()
        db.execute(insert(erasures).prefix_with("OR IGNORE").values(path=listed))


def erase_due(store: Store, db: Connection) -> None:
    for listed in db.scalars(select(erasures.c.path)).all():
        path = store.folder / listed
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
        # A folder is often named after the patient too.
        for folder in path.parents[: len(Path(listed).parts) - 2]:
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
        db.execute(delete(erasures).where(erasures.c.path == listed))


def erase(store: Store) -> None:
    with store.writing() as db:
        erase_due(store, db)
    store.empty_journal()


def tidy(store: Store) -> None:
    """Finish what a crash interrupted."""
    for left in (store.folder / SCRATCH).iterdir():
        shutil.rmtree(left)
    erase(store)
