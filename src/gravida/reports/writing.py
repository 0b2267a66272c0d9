"""An assessment's files in any format, as bytes or in a folder."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, get_args

from gravida.assessment.record import Assessment
from gravida.errors import UsageError
from gravida.files import write_together, writing_to
from gravida.languages import check_language
from gravida.reports.signature import Signature

Format = Literal["html", "json", "pdf", "fhir", "dicom"]
FORMATS: tuple[Format, ...] = get_args(Format)
HTML, JSON, PDF, FHIR = "report.html", "report.json", "report.pdf", "report.fhir.json"


def report_files(
    assessment: Assessment,
    formats: Format | Iterable[Format] = ("html", "json"),
    *,
    language: str = "en",
    anonymise: bool = False,
    signature: Signature | None = None,
) -> dict[str, bytes]:
    """Each file's name and content. `dicom` gives report.dcm and one picture for each capture.

    Without a `signature` a report is preliminary. An anonymised copy is never signed, and the JSON
    is the same in every language, signed or not.
    """
    check_language(language)
    if anonymise:
        from gravida.assessment.anonymise import anonymised

        assessment, signature = anonymised(assessment), None
    files: dict[str, bytes] = {}
    # A format's libraries are imported only if it is asked for.
    for name in [formats] if isinstance(formats, str) else formats:
        if name == "json":
            files[JSON] = f"{assessment.model_dump_json()}\n".encode()
        elif name == "html":
            from gravida.reports.html import report_html

            files[HTML] = report_html(assessment, language, signature).encode()
        elif name == "pdf":
            from gravida.reports.pdf import report_pdf

            files[PDF] = report_pdf(assessment, language, signature)
        elif name == "fhir":
            from gravida.reports.fhir import report_fhir

            files[FHIR] = report_fhir(assessment, language, signature).encode()
        elif name == "dicom":
            from gravida.reports.dicom import report_dicom

            files |= report_dicom(assessment, language, signature)
        else:
            raise UsageError(f"A format must be one of {', '.join(FORMATS)}; got {name!r}.")
    return files


def write_report(files: dict[str, bytes], folder: Path) -> None:
    """All or none, and readable by their owner alone."""
    with writing_to(folder):
        write_together(folder, files, private=True)
