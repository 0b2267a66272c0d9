import pytest

from gravida.audit.consensus import consensus_table, panels
from gravida.audit.readers import Ballot, ExplanationVote, PairVote, tables


def pair(examination, reader, preferred, plane="head"):
    vote = PairVote(preferred=preferred, auto_standard=preferred == "auto", manual_standard=True)
    return Ballot(str(examination), plane, reader, "expert", vote)


def test_an_equal_vote_is_halved_and_a_pair_counts_once():
    votes = [pair(1, "a", "auto"), pair(1, "b", "equal"), pair(1, "c", "equal")]
    found = tables([*votes, pair(2, "a", "manual")])
    assert found.votes == {"head": {"auto": 1, "manual": 1, "equal": 2}}
    ((_, auto, manual, outcome),) = found.preference
    assert (auto.n, auto.mean, manual.mean) == pytest.approx((2, 1 / 3, 2 / 3))
    assert outcome.test is None
    assert (found.standard[0].auto.mean, found.standard[0].manual.mean) == pytest.approx((1 / 6, 1))


def test_planes_are_corrected_together():
    heads = [pair(number, "a", "manual") for number in range(10)]
    femurs = [pair(number, "a", "equal", "femur") for number in range(10)]
    head, femur = (contest.outcome for contest in tables(heads + femurs).preference)
    assert head == ("wilcoxon", pytest.approx(2 / 2**10), pytest.approx(4 / 2**10))
    assert (head.significant, femur.significant) == (True, False)


def test_correctness_counts_pictures_and_usefulness_readers():
    ballots = [
        Ballot(
            str(picture),
            "femur",
            f"{group} {reader}",
            group,
            ExplanationVote(
                segmentation_right=picture > 0,
                segmentation_useful=group == "trainee",
                explanation_right=True,
                explanation_useful=picture < 2,
            ),
        )
        for group in ("expert", "trainee")
        for reader in range(10)
        for picture in range(4)
    ]
    found = tables(ballots)
    assert [side[:2] for side in found.right["femur"]] == [(4, 0.75), (4, 1)]
    assert [side[:2] for side in found.useful["trainee"]] == [(10, 1), (10, 0.5)]
    assert found.useful[None].segmentation[:2] == (20, 0.5)
    ((_, _, segmentation, explanation),) = found.useful_contests
    assert (segmentation.significant, explanation.significant) == (True, False)


def test_consensus_needs_two_experts_and_no_majority_settles_it():
    def judged(picture, reader, right):
        answers = dict.fromkeys(list(ExplanationVote.model_fields)[1:], True)
        vote = ExplanationVote(**answers | {"explanation_right": right})
        return Ballot(picture, "head", reader, "expert", vote)

    split = [judged("split", reader, reader != "c") for reader in "abc"]
    ballots = [*split, judged("plain", "a", True), judged("plain", "b", True)]
    ballots.append(judged("once", "a", False))
    assert consensus_table(panels(ballots, {}))["head"] == [(2, 2, 2), (2, 1, None)]
    agreed = {("split", "head"): {"explanation_right": False}}
    assert consensus_table(panels(ballots, agreed))[None] == [(2, 2, 2), (2, 1, 1)]
