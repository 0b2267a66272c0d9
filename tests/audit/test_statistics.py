import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gravida.audit.spreadsheets import row_writer
from gravida.audit.statistics import (
    Outcome,
    agreement,
    bonferroni,
    compare,
    compare_paired,
    share_interval,
    summarise,
)

BELL = stats.norm.ppf((np.arange(30) + 0.5) / 30)
SKEWED = np.exp(2 * BELL)


def test_normal_groups_of_equal_spread_get_the_t_test():
    t = 0.5 / (BELL.std(ddof=1) * np.sqrt(2 / 30))
    assert compare(BELL, BELL + 0.5)[:2] == ("t", pytest.approx(2 * stats.t.sf(t, 58)))


def test_unequal_spread_gets_welch():
    variances = np.array([1, 16]) * BELL.var(ddof=1) / 30
    freedom = variances.sum() ** 2 / (variances**2 / 29).sum()
    expected = 2 * stats.t.sf(2 / np.sqrt(variances.sum()), freedom)
    assert compare(BELL, 4 * BELL + 2)[:2] == ("welch", pytest.approx(expected))


def test_a_skewed_group_gets_mann_whitney():
    outcome = compare(SKEWED + 10, BELL)
    assert outcome.test == "mann_whitney"
    assert outcome.p < 1e-9


def test_pairs_get_the_paired_t_test_or_wilcoxon():
    assert compare_paired(SKEWED + BELL, SKEWED)[:2] == ("paired_t", pytest.approx(1))
    # All thirty differences have one sign.
    assert compare_paired(SKEWED, 0 * SKEWED)[:2] == ("wilcoxon", pytest.approx(2 / 2**30))


def test_nine_are_too_few():
    assert compare(BELL[:9], BELL + 9) == compare_paired(BELL[:9], BELL[:9] + 9) == Outcome()


@given(st.lists(st.tuples(*[st.sampled_from([0, 0.5, 1])] * 2), min_size=14, max_size=30))
def test_ties_still_give_a_probability(pairs):
    first, second = zip(*pairs, strict=True)
    assert 0 <= compare(first, second).p <= 1
    assert compare_paired(first, first).p == 1


def test_bonferroni_counts_only_the_tests_that_were_made():
    family = bonferroni([Outcome("t", 0.02), Outcome(), Outcome("t", 0.03), Outcome("t", 0.01)])
    assert [one.p_corrected for one in family] == pytest.approx([0.06, None, 0.09, 0.03])
    assert [one.significant for one in family] == [False, False, False, True]


def test_intervals_and_limits_of_agreement():
    assert summarise([1, 2, 3]) == pytest.approx((3, 2, 1, 2 - 2.4841, 2 + 2.4841), abs=1e-4)
    assert share_interval(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)
    bias, lower, upper = agreement([1, 3] * 5)
    assert (bias.mean, lower, upper) == pytest.approx((2, -0.066, 4.066), abs=1e-3)
    assert agreement([1, 3] * 4)[1:] == (None, None)


@given(st.text('=+-@ \t\r\n;,"a', max_size=8))
def test_no_text_becomes_a_formula_under_any_separator(text):
    file = io.StringIO(newline="")
    row_writer(file)([["name", text, -1.5]])
    assert file.getvalue().endswith(",-1.5\r\n")
    for separator in ",;\t":
        rows = csv.reader(io.StringIO(file.getvalue()[:-7], newline=""), delimiter=separator)
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for row in rows for cell in row)
