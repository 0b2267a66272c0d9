"""Write files so that an interruption leaves the earlier version whole."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path that takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.stem}.{os.getpid()}.draft{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_together(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Put every file on disk before replacing any, so a full disk changes nothing."""
    with ExitStack() as drafts:
        for name, content in contents.items():
            with drafts.enter_context(replacing(folder / name)).open("wb") as draft:
                draft.write(content)
                draft.flush()
                os.fsync(draft.fileno())
