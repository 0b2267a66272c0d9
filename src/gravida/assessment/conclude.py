"""Every stage after the files were read. It runs again whenever an input changes."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from gravida import __version__
from gravida.assessment.biometry import Measured, measure
from gravida.assessment.corrections import SetScale
from gravida.assessment.gaps import PLANE_NAMES, not_assessed
from gravida.assessment.record import Assessment, Evidence, Inputs, Models
from gravida.assessment.triage import is_small, reasons_for, steps_for
from gravida.bundles.manifest import open_bundle
from gravida.growth import Dates, Size, assess_growth
from gravida.imaging.study import Study
from gravida.maternal import assess_mother
from gravida.messages import Message, say
from gravida.planes.inspector import Inspector, load_inspector


def conclude(inputs: Inputs, evidence: Evidence, *, model: Path | None = None) -> Assessment:
    """Corrections, growth, the mother's risk and triage."""
    models = dict(evidence.models)

    @cache
    def inspector() -> Inspector:
        # A stored scan may be corrected under a later model than the one that read it.
        models["predictor"] = hashes_of("observer", model)["observer"]
        return load_inspector(model)

    measured = measure(inputs, evidence.scan, inspector)
    dates = dates_of(inputs.dates, evidence.study)
    growth = assess_growth(dates, measured.sizes, chart=inputs.chart, earlier=inputs.earlier)
    scanned = evidence.scan or any(isinstance(size, Size) for size in measured.sizes.values())
    findings = [finding for finding in growth.findings if scanned or finding.code != "undated"]
    mother = None
    if inputs.vitals:
        small = inputs.small_twin or is_small(findings)
        mother = assess_mother(inputs.vitals, model=model, small_fetus=small)
        models |= hashes_of("maternal", model)

    untriaged = Assessment(
        gravida_version=__version__,
        triage="incomplete",
        reasons=[],
        next_steps=[],
        not_assessed=[],
        captures=measured.captures,
        missing_planes=measured.missing,
        biometry=measured.biometry(growth.biometry),
        weight=growth.weight,
        dating=growth.dating,
        chart=growth.chart,
        growth_findings=findings,
        mother=mother,
        notes=[*_notes(inputs, dates, evidence, measured), *evidence.notes],
        models=models,
        inputs=inputs,
        evidence=evidence,
    )
    reasons = reasons_for(untriaged)
    return untriaged.model_copy(
        update={
            "triage": reasons[0].level if reasons else "routine",
            "reasons": reasons,
            "next_steps": steps_for(reasons),
            "not_assessed": not_assessed(untriaged),
        }
    )


def hashes_of(kind: str, model: Path | None) -> Models:
    return {kind: open_bundle(kind, model).manifest.sha256}


def dates_of(given: Dates, study: Study) -> Dates:
    """What was entered comes first, and the DICOM files fill the gaps."""
    dated = any(value is not None for value in (given.ga_days, given.lmp, given.edd))
    lmp = given.lmp if dated else study.lmp
    return given.model_copy(update={"scan_date": given.scan_date or study.date, "lmp": lmp})


def _notes(
    inputs: Inputs, used: Dates, evidence: Evidence, measured: Measured
) -> Iterator[Message]:
    rescaled = {one.plane: one for one in inputs.corrections if isinstance(one, SetScale)}
    for plane, scale in rescaled.items():
        yield say(
            "{plane}: the user set the scale to {mm} mm a pixel. The intervals allow {percent}% "
            "for error in it.",
            plane=PLANE_NAMES[plane],
            mm=round(scale.pixel_mm, 4),
            percent=round(100 * scale.uncertainty, 1),
        )
    others = [capture for plane, capture in measured.captures.items() if plane not in rescaled]
    scales = [capture.scale for capture in others if capture and capture.scale]
    if typed := next((scale for scale in scales if scale.source == "user"), None):
        yield say(
            "The scale of {mm} mm a pixel was given by the user, not read from the file. It holds "
            "for one depth and zoom only, and the intervals do not include any error in it.",
            mm=typed.x,
        )
    if used.lmp and not inputs.dates.lmp:
        yield say("The LMP of {date} was read from the DICOM files.", date=str(used.lmp))
    if evidence.study.date and used.scan_date != evidence.study.date:
        yield say(
            "The scan date was entered as {entered_date}, but the DICOM files say {date}.",
            entered_date=str(used.scan_date),
            date=str(evidence.study.date),
        )
    if evidence.fetus:
        yield say(
            "This report covers fetus {fetus} alone. Its charts are for single pregnancies, and "
            "twins were not compared.",
            fetus=evidence.fetus,
        )
