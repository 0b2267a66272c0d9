"""A valid file, how Gravida reads it, and what a reading of a damaged copy may be."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mutation.damage import BYTES

REFUSED, UNCHANGED, AS_STATED = "refused", "unchanged", "as it now states"
# Pixels that carry no checksum were moved, so that a trusted measurement changed.
DISTORTED = "distorted"


class Damaged(NamedTuple):
    original: bytes
    content: bytes

    @property
    def is_cut(self):
        return self.original.startswith(self.content)


class WrongError(Exception):
    """Gravida gave, without a word, a result that the file does not support."""


def require(condition, fault):
    if not condition:
        raise WrongError(fault)


def never_otherwise(damaged, before, after):
    """For formats with a checksum."""
    require(after == before, "a changed file was read as sound")
    return UNCHANGED


class Sample(NamedTuple):
    """`judge` compares the damaged file's reading with the valid one's, and gives the outcome."""

    file: Path
    read: Callable[[], Any]
    judge: Callable[[Damaged, Any, Any], str] = never_otherwise
    edits: Sequence[Callable] = BYTES
