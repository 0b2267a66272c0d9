import json

import pytest


def test_the_public_table(cli, data):
    done = cli("risk", "maternal", data / "maternal-risk" / "maternal_health_risk.csv", "--json")
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 1
    assert [line["row"] for line in lines] == list(range(2, 1016))
    assert [line["row"] for line in lines if "error" in line] == [501, 910]
    first = lines[0]
    assert (first["level"], first["flags"]) == ("high", ["Raised glucose: 15 mmol/L, untimed."])
    assert sum(first["probabilities"].values()) == pytest.approx(1, abs=0.001)
    assert first["contributions"][0]["label"] == "Glucose (mmol/L)"


def test_one_patient_keeps_every_danger_sign(cli):
    signs = ["--danger-signs=bleeding", "--danger-signs=fits"]
    done = cli("risk", "maternal", "--bp=110/70", *signs)
    assert done.returncode == 0
    for text in ("high risk", "vaginal bleeding", "convulsions", "Not assessed: Age"):
        assert text in done.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "either a table or"),
        (["--glucose=25"], 2, "needs its unit"),
        (["absent.csv"], 1, "absent.csv cannot be read"),
    ],
)
def test_a_fault_gets_one_line(cli, arguments, status, message):
    done = cli("risk", "maternal", *arguments, "--json")
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
