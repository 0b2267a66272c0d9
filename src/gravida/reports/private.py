"""Files that show a patient are not for the machine's other users."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import RLock

from gravida.errors import InputError

# The mask belongs to the whole process.
_MASK = RLock()


@contextmanager
def writing_privately(target: Path) -> Iterator[None]:
    """What the block creates is private from its first byte. A failed write is an `InputError`."""
    with _MASK:
        before = os.umask(0o077)
        try:
            yield
        except OSError as error:
            raise InputError(f"{target} cannot be written: {error.strerror}.") from None
        finally:
            os.umask(before)
