import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gravida.imaging.reading import read_frame
from gravida.screening.audit import auc, audit_sources, cues_of, folds_by_case


def test_it_catches_brain_anomalies(data):
    with (data / "brain-anomalies/labels.csv").open() as table:
        rows = list(csv.DictReader(table))
    audit = audit_sources(
        [cues_of(read_frame(data / "brain-anomalies/images" / r["image"], 0).grey) for r in rows],
        ["normal" if row["diagnosis"] == "normal" else "abnormal" for row in rows],
        [row["case_guess"] for row in rows],
    )
    assert audit.leaks
    assert audit.figure.value > 0.8
    assert "may reflect their source" in str(audit.message)


def test_one_source_passes_until_half_of_it_is_padded(heads):
    greys = [read_frame(path, 0).grey[::2, ::2] for path in heads]
    labels, cases = ["a", "b"] * (len(heads) // 2), [path.stem for path in heads]
    assert not audit_sources([cues_of(grey) for grey in greys], labels, cases).leaks
    greys[::2] = [np.pad(grey, 30, constant_values=60) for grey in greys[::2]]
    audit = audit_sources([cues_of(grey) for grey in greys], labels, cases)
    assert (audit.leaks, audit.cue, audit.figure.value) == (True, "background", 1)
    assert audit_sources([cues_of(grey) for grey in greys], labels, labels) is None


def test_auc_counts_a_tie_as_half():
    assert auc(np.array([0, 1, 1, 2.0]), np.array([0, 0, 1, 1], bool)) == pytest.approx(0.875)


@given(st.lists(st.integers(0, 30), min_size=1))
def test_folds_keep_a_case_whole_and_share_out_each_label(cases):
    cases = np.array(cases)
    folds = folds_by_case(cases % 3 == 0, cases, 5)
    assert all(len(set(folds[cases == case])) == 1 for case in cases)
    for side in (cases % 3 == 0, cases % 3 != 0):
        assert np.ptp([len(set(cases[side & (folds == fold)])) for fold in range(5)]) <= 1
