"""`gravida demo`."""

from pathlib import Path
from typing import Annotated

import typer

from gravida.cli.options import Model, echo
from gravida.errors import UsageError


def demo(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for the scan and its report.")
    ] = Path("demo-report"),
    model: Model = None,
) -> None:
    """Draw a simulated scan of known size, and assess it with the real model."""
    from gravida.demo.visit import AGE, DRAWN_MM, SIMULATED, simulated_visit
    from gravida.reports.writing import HTML, JSON, write_report

    earlier = out / JSON
    if out.is_file() or (
        earlier.exists() and SIMULATED.template.encode() not in earlier.read_bytes()
    ):
        raise UsageError(f"{out} is a file or holds a real report. Choose another --out.")
    result = simulated_visit(out / "scan", model=model)
    write_report(result, out)
    echo(SIMULATED)
    echo(f"{'At ' + AGE:<8}{'Drawn':>10}{'Measured':>12}")
    for name, drawn in DRAWN_MM.items():
        size = result.biometry[name]
        measured = f"{size.mm:>9.1f} mm" if size.mm else "not assessed"
        echo(f"{name.upper():<8}{drawn:>7.1f} mm{measured}{', doubtful' * bool(size.doubtful)}")
    if result.weight.grams:
        echo(f"Weight {result.weight.grams} g, centile {result.weight.centile:.0f}")
    echo(f"Triage: {result.triage}")
    for reason in result.reasons:
        echo(f"  {reason.message}")
    if any(reason.code == "anomaly_flag" for reason in result.reasons):
        echo("  That is expected: the screen's references are real brains, and this one is drawn.")
    echo(f"Report: {out / HTML}")
