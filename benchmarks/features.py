"""A section for each feature: a small input, ten times the usual one, and any very long one."""

import json
from functools import partial

from workstation.rig import Server

from benchmarks import web
from benchmarks.inputs import AGE
from benchmarks.timing import Case
from gravida.reports.writing import FORMATS

SIZES = {"hc": "295", "ac": "275", "fl": "60"}
VITALS = {"age": "30", "pressure": "145/92", "glucose": "6.1", "temperature": "37", "pulse": "88"}


def _cases(bench, make, unit, *counts):
    """`unit` is (one, several)."""
    return [Case(count, unit[count > 1], make(count)) for count in bench.sizes(*counts)]


def start(bench, _):
    bench.command("Help", [Case(0, "`--help`")], lambda _: ["--help"])


def growth(bench, inputs):
    cases = _cases(bench, int, ("fetus", "fetuses"), 1, 1000)
    options = [f"--{name}={mm}" for name, mm in SIZES.items()]
    bench.command("Growth", cases[:1], lambda _: ["growth", "--ga", AGE, *options, "--json"])
    bench.python("Growth", cases, "growth")
    with Server(inputs.fresh()) as server:
        bench.http("Growth", cases[:1], server, lambda _: web.answers(server.desk, "sizes", SIZES))


def maternal(bench, inputs):
    name, cases = "Maternal risk", _cases(bench, inputs.mothers, ("row", "rows"), 1, 100_000)
    bench.command(name, cases, lambda table: ["risk", "maternal", table, "--json"])
    bench.python(name, cases, "maternal")
    with Server(inputs.fresh()) as server:
        bench.http(name, cases[:1], server, lambda _: web.answers(server.desk, "vitals", VITALS))


def _ctg(bench, inputs, name, cases, over_http):
    bench.command(name, cases, lambda file: ["risk", "ctg", file, "--json"])
    bench.python(name, cases, "ctg")
    with Server(inputs.fresh()) as server:
        bench.http(name, over_http, server, partial(web.ctg, server.desk))


def ctg_table(bench, inputs):
    cases = _cases(bench, inputs.ctg_rows, ("row", "rows"), 1, 2126, 21_260)
    _ctg(bench, inputs, "CTG features", cases, over_http=cases[:1])


def ctg_trace(bench, inputs):
    cases = [Case(0, f"{minutes} min", inputs.trace(minutes)) for minutes in bench.sizes(90, 900)]
    _ctg(bench, inputs, "CTG trace", cases, over_http=cases)


def inspect(bench, inputs):
    cases = _cases(bench, inputs.stills, ("still", "stills"), 1, 200)
    bench.command("Inspect", cases, lambda folder: ["inspect", folder, "--json"])
    bench.python("Inspect", cases, "inspect")
    with Server(inputs.fresh()) as server, web.live(server) as prepare:
        bench.http("Live guidance, no calipers", cases, server, prepare)


def _assess(bench, inputs, make, unit, *counts):
    cases = [Case(count, unit, make(count)) for count in bench.sizes(*counts)]
    arguments = ["assess", "--ga", AGE, "--out"]
    bench.command("Assess, to HTML", cases, lambda scan: [*arguments, inputs.fresh(), scan])
    bench.python("Assess", cases[:2], "assess", AGE)
    with Server(inputs.fresh()) as server:
        # Made anew, because the workstation would file the same study only once.
        counted = [case._replace(given=case.count) for case in cases[:2]]
        bench.http("Assess", counted, server, lambda n: web.scan(server.desk, make(n), n))


def stills(bench, inputs):
    _assess(bench, inputs, inputs.study, "DICOM stills", 3, 200)


def video(bench, inputs):
    _assess(bench, inputs, lambda n: inputs.video(n).parent, "720p frames", 250, 2500, 52_000)


def reports(bench, inputs):
    with Server(inputs.fresh()) as server:
        desk, served, stored = server.desk, [], []
        for images, minutes in bench.sizes((3, 90), (30, 900)):
            unit = f"{images} stills, {minutes} min of CTG, the mother"
            scan, trace = inputs.study(images), inputs.trace(minutes)
            examination = web.whole_examination(desk, scan, images, trace, VITALS)
            (file := inputs.fresh() / "report.json").write_text(
                json.dumps(desk.result(examination))
            )
            served.append(Case(0, unit, examination))
            stored.append(Case(0, unit, file))
        for form in FORMATS:
            name = f"Report, {form.upper()}"
            # The command always writes HTML and JSON, and any other format besides.
            if form != "json":
                write = ["report", "--format", form, "--out"]
                bench.command(
                    name, stored, lambda file, write=write: [*write, inputs.fresh(), file]
                )
            bench.python(name, stored, "report", form)
            bench.http(name, served, server, partial(web.report, desk, form))


def screen(bench, inputs):
    cases = _cases(bench, inputs.heads, ("head", "heads"), 1, 100)
    bench.command("Screen", cases, lambda folder: ["screen", folder, "--json"])
    bench.python("Screen", cases, "screen")


def library(bench, inputs):
    cases = _cases(bench, inputs.heads, ("head", "heads"), 5, 50)
    add = ["library", "add", "--label", "normal", "--library"]
    bench.command("Library add", cases, lambda folder: [*add, inputs.fresh(), folder])
    bench.python("Library add", cases, "library")


def audit(bench, inputs):
    cases, outputs = _cases(bench, inputs.archive, ("still", "stills"), 150, 1500, 15_000), {}

    def resumed(archive):
        roster = archive.with_name("roster.csv")
        return ["audit", archive, "--roster", roster, "--out", outputs[archive]]

    def anew(archive):
        outputs[archive] = inputs.fresh()
        return resumed(archive)

    bench.command("Audit", cases, anew)
    bench.command("Audit, resumed", cases[-1:], resumed)
