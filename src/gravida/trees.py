"""Probabilities and exact SHAP contributions from a multi-class XGBoost model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gravida.bundles.manifest import Bundle
from gravida.errors import InputError
from gravida.messages import Message
from gravida.records import Record

if TYPE_CHECKING:
    from xgboost import Booster

Floats = NDArray[np.float64]
MODEL_FILE = "trees.ubj"


class Contribution(Record):
    """How far one input moved the score, in log-odds. `value` is None where it was missing."""

    feature: str
    label: Message
    value: float | None
    effect: float


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


@dataclass(frozen=True)
class Trees:
    """A booster and its calibration: score = weights @ margins + offsets.

    The calibration is linear, so contributions stay exact and sum to the calibrated score.
    Rows have shape (n, features), with NaN for a missing value.
    """

    booster: Booster
    weights: Floats
    offsets: Floats

    @classmethod
    def uncalibrated(cls, booster: Booster, classes: int) -> Trees:
        return cls(booster, np.eye(classes), np.zeros(classes))

    @classmethod
    def load(cls, bundle: Bundle) -> Trees:
        """Read `MODEL_FILE`, and the manifest's `weights` and `offsets` if it has them."""
        from xgboost import Booster
        from xgboost.core import XGBoostError

        try:
            booster = Booster(model_file=bytearray(bundle.read(MODEL_FILE)))
        except XGBoostError:
            raise InputError(f"{bundle.folder / MODEL_FILE} is not an XGBoost model.") from None
        settings = bundle.manifest.settings
        if "weights" not in settings:
            return cls.uncalibrated(booster, len(bundle.manifest.outputs))
        weights, offsets = (np.array(settings[key], dtype=float) for key in ("weights", "offsets"))
        return cls(booster, weights, offsets)

    def files(self) -> dict[str, bytes]:
        """What `write_bundle` stores for `load`."""
        return {MODEL_FILE: bytes(self.booster.save_raw("ubj"))}

    def scores(self, rows: ArrayLike) -> Floats:
        """Shape (n, classes)."""
        return self._predict(rows, contributions=False) @ self.weights.T + self.offsets

    def probabilities(self, rows: ArrayLike) -> Floats:
        """Shape (n, classes)."""
        return softmax(self.scores(rows))

    def contributions(self, rows: ArrayLike) -> Floats:
        """Shape (n, classes, features + 1). The last column is the bias; each row sums to a score.

        Only differences between classes mean anything: `[:, a] - [:, b]` explains the log-odds
        of class a against class b.
        """
        effects = self.weights @ self._predict(rows, contributions=True)
        effects[..., -1] += self.offsets
        return effects

    def _predict(self, rows: ArrayLike, *, contributions: bool) -> Floats:
        from xgboost import DMatrix

        predicted = self.booster.predict(
            DMatrix(np.asarray(rows, dtype=np.float32)),
            output_margin=not contributions,
            pred_contribs=contributions,
            validate_features=False,
        )
        return np.asarray(predicted, dtype=float)


def explain(
    labels: Mapping[str, Message], values: Sequence[float], effects: Sequence[float]
) -> list[Contribution]:
    """One row's contributions, largest first. `labels` is in the model's order of features."""
    contributions = [
        Contribution(
            feature=feature,
            label=label,
            value=None if isnan(value) else value,
            effect=round(effect, 4),
        )
        for (feature, label), value, effect in zip(labels.items(), values, effects, strict=True)
    ]
    return sorted(contributions, key=lambda contribution: -abs(contribution.effect))
