"""The `gravida` command. Each command imports its heavy modules only when it runs."""

import sys
from importlib import import_module

import typer

from gravida.errors import GravidaError, UsageError

app = typer.Typer(
    help="Offline fetal health assessment. Decision support, not a certified medical device.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
risk = typer.Typer(help="Explain the risk in vital signs or a CTG.", no_args_is_help=True)
app.add_typer(risk, name="risk")

for parent, name in [(app, "growth"), (risk, "maternal"), (risk, "ctg")]:
    try:
        parent.command(name)(getattr(import_module(f"gravida.cli.{name}"), name))
    except ModuleNotFoundError:
        continue


def main() -> None:
    try:
        app()
    except GravidaError as error:
        typer.echo(str(error), err=True)
        sys.exit(2 if isinstance(error, UsageError) else 1)
