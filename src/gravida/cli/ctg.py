"""`gravida risk ctg`: class and explain traces, SisPorto features or a clinician's reading."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gravida.cli.options import AsJson, Model
from gravida.errors import InputError, UsageError

if TYPE_CHECKING:
    from gravida.ctg.result import CtgResult

SHOWN_CONTRIBUTIONS = 3


def _option(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning)


def ctg(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="WFDB .hea files, or CSV or Excel with a trace, SisPorto features or readings.",
        ),
    ] = None,
    in_labour: Annotated[
        bool | None,
        typer.Option(
            "--in-labour/--before-labour",
            help="FIGO 2015 in labour, which is assumed; reactivity before it.",
            show_default=False,
        ),
    ] = None,
    weeks: Annotated[
        float | None, _option("N", "Weeks of gestation. Under 32, smaller accelerations count.")
    ] = None,
    baseline: Annotated[float | None, _option("BPM", "Your reading: the baseline.")] = None,
    variability: Annotated[
        str | None, _option("KIND", "Your reading: normal, reduced, increased or sinusoidal.")
    ] = None,
    variability_minutes: Annotated[
        float | None, _option("MIN", "How long variability has not been normal.")
    ] = None,
    decelerations: Annotated[
        str | None, _option("KIND", "Your reading: none, early, variable, late or prolonged.")
    ] = None,
    repetitive_minutes: Annotated[
        float | None,
        _option("MIN", "How long they have come with over half of the contractions, or 0."),
    ] = None,
    longest_deceleration_minutes: Annotated[
        float | None, _option("MIN", "The length of the longest deceleration.")
    ] = None,
    accelerations: Annotated[
        int | None, _option("N", "The most accelerations in 20 minutes, before labour.")
    ] = None,
    charts: Annotated[
        Path | None,
        _option("DIR", "Write SVG here: each trace on CTG paper, each row's contributions."),
    ] = None,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Class a CTG and say why: from the raw trace, SisPorto features or your own reading."""
    from gravida.ctg.assess import assess_ctg, assess_file
    from gravida.ctg.reading import parse_reading

    typed = {
        "baseline": baseline,
        "variability": variability,
        "variability_minutes": variability_minutes,
        "decelerations": decelerations,
        "repetitive_minutes": repetitive_minutes,
        "longest_deceleration_minutes": longest_deceleration_minutes,
        "accelerations": accelerations,
    }
    if bool(files) == any(value is not None for value in typed.values()):
        raise UsageError(
            "Give either CTG files, or a reading with --baseline, --variability and "
            "--decelerations."
        )
    if weeks is not None and not 20 <= weeks <= 45:
        raise UsageError(f"--weeks must be 20 to 45, got {weeks:g}.")
    files = files or []
    if not files:
        try:
            reading = parse_reading(typed)
        except InputError as error:
            raise UsageError(str(error).replace("_", "-")) from None
        _print(None, None, assess_ctg(reading, in_labour=in_labour), as_json=as_json)

    def outcomes(path: Path) -> Iterator[tuple[int | None, CtgResult | InputError]]:
        try:
            yield from assess_file(path, in_labour=in_labour, weeks=weeks, model=model)
        except InputError as error:
            yield None, error

    failed = False
    shared_names = len({path.stem.casefold() for path in files}) < len(files)
    for number, path in enumerate(files, 1):
        for row, outcome in outcomes(path):
            _print(path, row, outcome, as_json=as_json)
            if isinstance(outcome, InputError):
                failed = True
            elif charts:
                name = f"{number}-{path.stem}" if shared_names else path.stem
                _draw(outcome, charts / f"{name}{f'.row-{row}' if row else ''}.svg")
    if not as_json:
        typer.echo("Decision support, not a certified medical device.")
    if failed:
        raise typer.Exit(1)


def _draw(result: CtgResult, path: Path) -> None:
    from gravida.files import write_together
    from gravida.reports.contributions import contribution_chart
    from gravida.reports.ctg_paper import ctg_paper

    if result.trace is None and result.contributions is None:
        return
    picture = (
        contribution_chart(result.contributions) if result.contributions else ctg_paper(result)
    )
    try:
        write_together(path.parent, {path.name: picture.encode()})
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def _print(
    path: Path | None, row: int | None, outcome: CtgResult | InputError, *, as_json: bool
) -> None:
    if as_json:
        place = {"file": path and str(path), "row": row}
        fields = {"error": str(outcome)} if isinstance(outcome, InputError) else _fields(outcome)
        typer.echo(json.dumps(place | fields))
        return
    heading = f"{path}, row {row}" if row else str(path or "Reading")
    if isinstance(outcome, InputError):
        typer.echo(_printable(f"{heading}: {outcome}" if row else str(outcome)), err=True)
        return
    lines = [
        outcome.rule,
        *(flag.message for flag in outcome.flags[1:]),
        *outcome.summary,
        *(
            f"{part.label} is {part.value:g}, which {'raises' if part.effect > 0 else 'lowers'} "
            f"the log-odds of {outcome.explained} by {abs(part.effect):.2f}."
            for part in (outcome.contributions or [])[:SHOWN_CONTRIBUTIONS]
        ),
        *outcome.notes,
    ]
    reactivity = f" ({outcome.reactivity})" if outcome.reactivity else ""
    typer.echo(f"{_printable(heading)}: {outcome.level}{reactivity}")
    typer.echo("\n".join(f"  {line}" for line in lines))


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)


def _fields(result: CtgResult) -> dict[str, object]:
    fields = result.model_dump(mode="json", exclude={"trace": {"signals"}})
    fields["rule"] = str(result.rule)
    fields["flags"] = [str(flag.message) for flag in result.flags]
    fields["flag_codes"] = [flag.code for flag in result.flags]
    fields["summary"] = list(map(str, result.summary))
    fields["notes"] = list(map(str, result.notes))
    for shown, part in zip(fields["contributions"] or [], result.contributions or [], strict=True):
        shown["label"] = str(part.label)
    return fields
