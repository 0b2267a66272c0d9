"""Put an assessment's files in a folder: all or none, and readable by their owner alone."""

from pathlib import Path

from gravida.assessment.record import Assessment
from gravida.files import write_together
from gravida.reports.html import report_html
from gravida.reports.private import writing_privately

HTML, JSON = "report.html", "report.json"


def write_report(assessment: Assessment, folder: Path) -> None:
    contents = {
        HTML: report_html(assessment).encode(),
        JSON: f"{assessment.model_dump_json()}\n".encode(),
    }
    with writing_privately(folder):
        write_together(folder, contents)
