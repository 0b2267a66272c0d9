"""The report's sections on the scan: biometry, growth charts, planes and timeline."""

from collections.abc import Iterator

from gravida.anatomy import PLANES, Measure, Plane
from gravida.assessment.gaps import PLANE_NAMES, SIZE_NAMES, WEIGHT_NAME
from gravida.assessment.record import Assessment, Biometry, Sighting
from gravida.growth import Weight
from gravida.growth.charts import Subject
from gravida.languages import Render
from gravida.messages import Message, say
from gravida.planes.criteria import CRITERIA
from gravida.planes.reading import Concept, Reading
from gravida.planes.selection import seconds_of
from gravida.reports.blocks import (
    Badge,
    Block,
    Bullets,
    Card,
    Cell,
    Figure,
    Figures,
    Paragraph,
    Section,
    Table,
    Words,
)
from gravida.reports.growth_chart import growth_chart
from gravida.reports.overlay import overlay, unmet_criteria
from gravida.reports.timeline_chart import timeline_chart

NOT_ASSESSED = say("Not assessed")
VERDICTS = {True: Badge("met", say("Standard")), False: Badge("unmet", say("Not standard"))}
_MET = {
    True: Badge("met", say("Met")),
    False: Badge("unmet", say("Unmet")),
    None: Badge("unknown", NOT_ASSESSED),
}
_SCALES = {
    "region": say("The scale is the scanner's own."),
    "pixel_spacing": say("The scale is the file's pixel spacing."),
    "user": say("The scale was given by the user."),
}
_CONVENTIONS = {
    "outer-outer": say("BPD is shown and charted from outer edge to outer edge."),
    "outer-inner": say("BPD is shown outer to outer edge, and charted as outer to inner."),
}


def centile_of(placed: Biometry | Weight) -> Message | None:
    """None where there is no centile. Rounding must not carry it across a threshold."""
    if placed.beyond:
        return say("<{centile}", centile=1) if placed.beyond == "below" else _above(99)
    if placed.centile is None:
        return None
    if placed.centile == 0:
        return say("<{centile}", centile=0.1)
    return _above(99.9) if placed.centile == 100 else say("{centile}", centile=placed.centile)


def _above(centile: float) -> Message:
    return say(">{centile}", centile=centile)


def biometry_section(found: Assessment, render: Render) -> Iterator[Section]:
    if not any(size.mm for size in found.biometry.values()):
        return
    rows = [_size_row(name, size) for name, size in found.biometry.items()]
    headers = [say("Measurement"), say("Value"), say("95% interval"), say("Centile"), say("Notes")]
    blocks: list[Block] = [
        Table([29, 13, 19, 10, 29], [*rows, _weight_row(found.weight)], headers),
        Paragraph(chart_names(found), quiet=True),
    ]
    if charts := list(_charts(found, render)):
        key = say("The band runs from the 10th to the 90th centile. A bar is the 95% interval.")
        blocks += [Figures(charts, columns=2), Paragraph([key], quiet=True)]
    yield Section("biometry", say("Biometry and growth"), blocks)


def chart_names(found: Assessment) -> list[Message]:
    named = say(
        "Sizes are charted on {sizes}. The weight is by {formula}, charted on {weights}.",
        sizes=found.chart.biometry,
        formula=found.weight.formula,
        weights=found.chart.weight,
    )
    if found.biometry["bpd"].source == "scanner":
        return [named, say("BPD is as the scanner gave it. A formula takes it as outer to outer.")]
    return [named, _CONVENTIONS[found.chart.bpd_convention]]


def _size_row(name: Measure, size: Biometry) -> list[Cell]:
    title = Cell(say("{name} ({size})", name=SIZE_NAMES[name], size=name.upper()))
    if size.mm is None:
        return [title, Cell(NOT_ASSESSED), Cell("–"), Cell("–"), _remarks([size.reason])]
    interval: Words = "–"
    if size.interval:
        interval = say("{low} to {high} mm", low=size.interval[0], high=size.interval[1])
    badge = None
    if size.doubtful:
        badge = Badge("review", say("Doubtful"))
    elif size.disagrees:
        badge = Badge("review", say("Disagrees"))
    remarks = _remarks([size.doubt, *origin_of(size), size.reason if not size.doubtful else None])
    value = Cell(say("{mm} mm", mm=size.mm), strong=not size.doubtful)
    return [title, value, Cell(interval), _centile(size), remarks._replace(badge=badge)]


def origin_of(size: Biometry) -> Iterator[Message]:
    if size.source == "typed":
        yield say("Typed by the operator.")
    elif size.source == "scanner":
        yield say("Measured by the operator on the scanner.")
    elif size.source == "corrected":
        yield say("Corrected by the clinician.")
    if size.accepted:
        yield say("Accepted by the clinician.")
    if size.model_mm and size.source != "model":
        yield say("Gravida measured {mm} mm.", mm=size.model_mm)
    if size.model_doubt and not size.doubtful:
        yield say("Gravida's doubt: {doubt}", doubt=size.model_doubt)
    if (spread := size.spread) and spread.frames > 1:
        yield say(
            "Gravida's value is the median of {frames} frames, from {low} to {high} mm.",
            frames=spread.frames,
            low=round(spread.lowest_mm, 1),
            high=round(spread.highest_mm, 1),
        )


def _weight_row(weight: Weight) -> list[Cell]:
    title, remarks = Cell(WEIGHT_NAME, strong=True), _remarks([weight.reason])
    if weight.grams is None or weight.interval is None:
        return [title, Cell(NOT_ASSESSED), Cell("–"), Cell("–"), remarks]
    value = Cell(say("{grams} g", grams=weight.grams), strong=True)
    interval = Cell(say("{low} to {high} g", low=weight.interval[0], high=weight.interval[1]))
    return [title, value, interval, _centile(weight), remarks]


def _centile(placed: Biometry | Weight) -> Cell:
    centile, z = centile_of(placed), placed.z
    return Cell(centile or "–", [] if z is None else [say("z = {z}", z=z)], strong=bool(centile))


def _remarks(remarks: list[Message | None]) -> Cell:
    return Cell(notes=[remark for remark in remarks if remark])


def _charts(found: Assessment, render: Render) -> Iterator[Figure]:
    """Only what has a centile is drawn: a dot on the curves would be one."""
    weight = found.weight
    charted: list[tuple[Subject, Message, float | None, Biometry | Weight]] = [
        ("weight", say("{name} (g)", name=WEIGHT_NAME), weight.grams, weight),
        *(
            (name, say("{name} (mm)", name=SIZE_NAMES[name]), size.mm, size)
            for name, size in found.biometry.items()
            if name in ("hc", "ac", "fl")
        ),
    ]
    for subject, title, value, placed in charted:
        if value and found.dating.ga_days and centile_of(placed):
            chart = growth_chart(
                found.chart.key,
                subject,
                title=title,
                weeks=found.dating.ga_days / 7,
                value=value,
                interval=placed.interval,
                render=render,
            )
            yield Figure(chart, title)


def plane_sections(found: Assessment, render: Render) -> Iterator[Section]:
    if not (scan := found.evidence.scan):
        return
    blocks: list[Block] = [_plane(found, p, scan.planes.get(p), render) for p in PLANES]
    if scan.planes:
        key = say(
            "Solid outlines and crosses are calipers. A dashed ring marks an unmet criterion."
        )
        blocks.append(Paragraph([key], quiet=True))
    yield Section("planes", say("Planes and image quality"), blocks)
    figures = []
    for timeline in scan.timelines:
        captured = {
            plane: seconds_of(capture)
            for plane, capture in found.captures.items()
            if capture and capture.file == timeline.file
        }
        caption = say("{file}, {frames} frames", file=timeline.file, frames=timeline.frames)
        figures.append(Figure(timeline_chart(timeline, captured, render), caption))
    if figures:
        key = say("Height is the confidence in a standard plane. A triangle marks a capture.")
        blocks = [Figures(figures), Paragraph([key], quiet=True)]
        yield Section("timeline", say("Timeline of the scan"), blocks)


def _plane(found: Assessment, plane: Plane, sighting: Sighting | None, render: Render) -> Card:
    right: list[Block] = []
    if missing := found.missing_planes.get(plane):
        badge, reading = Badge("incomplete", say("Missing")), missing.nearest
        right += [Paragraph([missing.reason]), Bullets(missing.advice)]
    else:
        reading = found.captures[plane]
        badge = VERDICTS[bool(reading and reading.standard)]
    if reading is None or sighting is None:
        return Card(PLANE_NAMES[plane], badge, right[:1], right[1:])

    remarks = [*reading.doubts, *sighting.doubts]
    if missing:
        # Calipers on it would look like a measurement.
        reading = reading.model_copy(update={"calipers": {}})
        right, remarks = [], [missing.reason, say("This is the nearest frame. It was not used.")]
    if not unmet_criteria(reading):
        remarks += missing.advice if missing else reading.advice
    if reading.scale:
        remarks.append(_SCALES[reading.scale.source])
    elif reading.no_scale:
        remarks.append(reading.no_scale)
    picture = Figure(overlay(sighting.best.jpeg_base64, reading, render), _place(reading))
    left: list[Block] = [Figures([picture]), Paragraph(remarks, quiet=True)]
    runners_up = [
        Figure(
            overlay(shot.jpeg_base64, shot.reading, render),
            say("Runner-up: {place}", place=_place(shot.reading)),
        )
        for shot in sighting.runners_up
    ]
    left += [Figures(runners_up, columns=2)] if runners_up else []
    return Card(PLANE_NAMES[plane], badge, left, list(_criteria(plane, reading)))


def _place(reading: Reading) -> Words:
    return place_of(reading.file, reading.frame, recording=reading.seconds is not None)


def place_of(file: str | None, frame: int, *, recording: bool = False) -> Words:
    if not recording and frame == 0:
        return file or ""
    return say("{file}, frame {frame}", file=file or "", frame=frame)


def _criteria(plane: Plane, reading: Reading) -> Iterator[Block]:
    numbers = {name: number for number, name in enumerate(unmet_criteria(reading), 1)}
    rows = []
    for name, concept in reading.concepts.items():
        title = CRITERIA[plane][name].title
        if name in numbers:
            title = say("{number}. {criterion}", number=numbers[name], criterion=title)
        notes = [note for note in (concept.advice, _overruled(concept)) if note]
        rows.append([Cell(title, notes, strong=name in numbers), Cell(badge=_MET[concept.met])])
    yield Table([68, 32], rows)
    scores = [say("Confidence in a standard plane: {n}%.", n=int(100 * reading.confidence))]
    if salomon := reading.salomon:
        score = say(
            "Salomon score: {points} of {assessed} assessed; the full score has {possible} items.",
            **salomon.model_dump(),
        )
        scores.insert(0, score)
    yield Paragraph(scores, quiet=True)


def _overruled(concept: Concept) -> Message | None:
    if not concept.overruled:
        return None
    if concept.model_value is None:
        return say("Set by the clinician. Gravida had not assessed it.")
    return say(
        "Set by the clinician. Gravida scored it {score}, where 0.5 or more is met.",
        score=int(100 * concept.model_value) / 100,
    )
