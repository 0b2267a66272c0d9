import json

import pytest

from gravida.demo.visit import DRAWN_MM


def test_the_demo_measures_what_it_drew_and_says_that_it_is_simulated(cli, tmp_path):
    done = cli("demo", "--out", tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    assert done.returncode == 0
    # A drawn brain may well look unlike real ones. Nothing else about it is unusual.
    assert {reason["code"] for reason in report["reasons"]} <= {"anomaly_flag", "routine"}
    measured = {name: size["mm"] for name, size in report["biometry"].items()}
    assert measured == pytest.approx(DRAWN_MM, rel=0.04)
    assert 20 < report["weight"]["centile"] < 80
    for text in (done.stdout, (tmp_path / "report.html").read_text()):
        assert "This scan is simulated" in text


def test_the_demo_does_not_overwrite_a_real_report(cli, tmp_path):
    (tmp_path / "report.json").write_text("{}")
    assert cli("demo", "--out", tmp_path).returncode == 2
    assert (tmp_path / "report.json").read_text() == "{}"
