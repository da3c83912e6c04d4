"""Settings shared by the selection functions and their nodes."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

RankBy = Literal["accuracy", "auc", "brier", "f_measure"]


class JointOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    top: int = Field(default=10, ge=1, le=1000, description="The number of pathways to select.")
    genes_per_pathway: int = Field(
        default=3, ge=1, description="The gene list has at most this many times `top` genes."
    )
    floor: float = Field(
        default=0,
        ge=0,
        le=1,
        description="Minimum weight, relative to the best gene. Each pathway's best is exempt.",
    )
    damping: float = Field(
        default=0.9, ge=0, le=1, description="The quantile of all SDs that is added to each SD."
    )
    smoothing: float = Field(
        default=0.3, ge=0, le=10, description="The coefficient of the network smoothing term."
    )
    redundancy: float = Field(
        default=0,
        ge=0,
        lt=1,
        description="The fraction of weight lost at a correlation of 1 with a selected gene.",
    )
    min_set_size: int = Field(default=10, ge=1, description="Smaller gene sets are excluded.")
    max_set_size: int = Field(default=300, ge=1, description="Larger gene sets are excluded.")
