"""Lay a report out as one HTML file that needs nothing else."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from gravida.assessment.record import Assessment
from gravida.messages import Message
from gravida.reports.content import build_report
from gravida.reports.scan_sections import Render


def report_html(assessment: Assessment, render: Render = str) -> str:
    def words(text: Message | str) -> str:
        return render(text) if isinstance(text, Message) else text

    return _template().render(report=build_report(assessment, render), words=words)


@cache
def _template() -> Template:
    pages = Environment(
        loader=PackageLoader("gravida.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template("report.html")
