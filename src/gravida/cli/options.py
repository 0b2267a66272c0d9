"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
Model = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Use the models in this folder instead of the shipped ones."),
]
