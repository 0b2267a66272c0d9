"""The README and the manual's pages, taken apart."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
_FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def examples(page):
    """Each fenced block's language and text."""
    return _FENCED.findall(PAGES[page].read_text())


def prose(page):
    return _FENCED.sub("", PAGES[page].read_text())


def commands(script):
    """The words of each line, without comments, a final `&` or settings of the environment."""
    for line in script.replace("\\\n", "").splitlines():
        words = shlex.split(re.sub(r"^[A-Z_]+=\S+ |&$", "", line), comments=True)
        if words:
            yield words


def is_module(name):
    """Whether `python -m` finds it, from the root of a checkout."""
    places = [folder / name.replace(".", "/") for folder in (ROOT, ROOT / "src")]
    return any(at.with_suffix(".py").is_file() or (at / "__main__.py").is_file() for at in places)
