"""The base of every stored result."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """Immutable, finite and closed to unknown fields, so a typo or a NaN cannot be stored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
