"""Time the assessment of a 90-minute trace, and of a table of SisPorto features."""

import os
from pathlib import Path

from timing import report

from gravida.ctg.assess import assess_ctg, assess_file
from gravida.ctg.simulated import simulate
from gravida.reports.ctg_paper import ctg_paper

DATA = Path(os.environ.get("GRAVIDA_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


if __name__ == "__main__":
    record = DATA / "ctg-traces" / "1028.hea"
    report("90-minute WFDB record, read and assessed", lambda: assess_ctg(record), 10)
    result = assess_ctg(record)
    report("The same, drawn", lambda: ctg_paper(result), 5)
    day = simulate(24 * 60, changes=[(at, 60, 15, -40) for at in range(100, 86400, 400)])
    report("24-hour simulated trace", lambda: assess_ctg(day), 1)
    table = DATA / "ctg-features" / "fetal_health.csv"
    report("2,126 rows of features with SHAP", lambda: list(assess_file(table)), 1)
