"""A clinician's own reading of a paper trace."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator

from gravida.errors import InputError
from gravida.records import Record


class Reading(Record):
    """Where a duration separates suspect from pathological, it must be given."""

    baseline: float = Field(ge=30, le=240)
    variability: Literal["normal", "reduced", "increased", "sinusoidal"]
    decelerations: Literal["none", "early", "variable", "late", "prolonged"]
    variability_minutes: float | None = Field(default=None, gt=0, le=1440)
    repetitive_minutes: float | None = Field(default=None, ge=0, le=1440)
    longest_deceleration_minutes: float | None = Field(default=None, ge=0, le=120)
    accelerations: int | None = Field(default=None, ge=0, le=60)

    @model_validator(mode="after")
    def _check_durations(self) -> Self:
        longest = self.longest_deceleration_minutes or 0
        if self.variability != "normal" and self.variability_minutes is None:
            raise ValueError(f"{self.variability} variability needs variability_minutes")
        if self.decelerations == "none" and (self.repetitive_minutes or longest):
            raise ValueError("decelerations is none, yet a duration is given for them")
        if self.decelerations != "none" and self.repetitive_minutes is None:
            raise ValueError(
                "decelerations need repetitive_minutes: how long they have come with more than "
                "half of the contractions, or 0"
            )
        if self.decelerations == "prolonged" and longest < 3:
            raise ValueError(
                "prolonged decelerations need longest_deceleration_minutes of 3 or more"
            )
        return self


def parse_reading(values: Mapping[str, object]) -> Reading:
    """Build a reading from what a person typed. None means not given."""
    given = {
        name: value.strip().lower() if isinstance(value, str) else value
        for name, value in values.items()
        if value is not None
    }
    try:
        return Reading.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "missing":
            cause = f"{fault['loc'][0]} is missing"
        elif fault["loc"]:
            cause = f"{fault['loc'][0]}: {cause.removeprefix('Input ')}, got {fault['input']!r:.40}"
        raise InputError(f"The CTG reading cannot be used: {cause}.") from None
