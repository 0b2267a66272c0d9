"""Lay out the help: whole summaries of the commands, and headings over a long list of options."""

import click
from typer.core import TyperCommand, TyperGroup

# The parameter that starts each part of `gravida assess --help`.
_HEADINGS = {
    "paths": "Arguments",
    "out": "The report",
    "ga": "Dates",
    "pixel_size": "Scale and growth",
    "hc": "Your measurements and corrections",
    "heartbeat": "Your findings",
    "ctg": "CTG",
    "maternal": "The mother",
    "library": "Other options",
}


class Summaries(TyperGroup):
    """Click would cut each summary off at the end of its line."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = [(name, one.get_short_help_str(200)) for name, one in self.commands.items()]
        with formatter.section("Commands"):
            formatter.write_dl(rows)


class Headed(TyperCommand):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        parts: dict[str, list[tuple[str, str]]] = {}
        heading = "Options"
        for parameter in self.get_params(ctx):
            heading = _HEADINGS.get(parameter.name or "", heading)
            if row := parameter.get_help_record(ctx):
                parts.setdefault(heading, []).append(row)
        for heading, rows in parts.items():
            with formatter.section(heading):
                formatter.write_dl(rows)
