"""Options of the pathway methods, shared by the functions and the nodes."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

NullMethod = Literal["auto", "bootstrap", "rotation", "permutation"]
MAX_DRAWS = 1_000_000


class MethodOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    normalise: bool = Field(
        default=True,
        description="Use the data set's normalisation between samples, from LogScale.",
    )


class SearchOptions(MethodOptions):
    method: Literal["ideap", "deap"] = Field(
        default="ideap", description="Score sub-pathways grown from seeds, or the whole pathway."
    )
    null: NullMethod = Field(
        default="auto",
        description="Null model. `auto` uses rotation for paired data, and bootstrap otherwise.",
    )
    draws: int = Field(
        default=9999, ge=19, le=MAX_DRAWS, description="Resamples. The minimum p is 1/(draws + 1)."
    )
    specific: bool = Field(
        default=True, description="Also compute the competitive p-value. Doubles the run time."
    )
    threshold: float = Field(
        default=0.05, gt=0, le=1, description="Maximum p-value of the pathways in `groups`."
    )
    seeds: int = Field(default=3, ge=1, le=20, description="iDEAP: seed nodes per pathway.")
    max_nodes: int = Field(default=25, ge=2, description="Maximum nodes per sub-pathway.")
    longest_path: int = Field(
        default=8, ge=1, le=30, description="Maximum path length in edges, for cyclic pathways."
    )


class SpiaOptions(MethodOptions):
    significant_by: Literal["fdr", "p"] = Field(
        default="fdr", description="Apply `gene_threshold` to the FDR or the unadjusted p-value."
    )
    gene_threshold: float = Field(
        default=0.05, gt=0, le=1, description="Significance threshold of the per-gene t-test."
    )
    draws: int = Field(default=2000, ge=19, le=MAX_DRAWS, description="Resamples for `p_pert`.")


class SubSpiaOptions(SpiaOptions):
    gap: int = Field(
        default=5, ge=0, description="Maximum non-significant nodes between two linked nodes."
    )
    min_nodes: int = Field(default=5, ge=2, description="Minimum nodes per sub-pathway.")


class MinePathOptions(MethodOptions):
    longest_path: int = Field(default=8, ge=1, le=30, description="Maximum edges per sub-path.")


class PsSubpathwayOptions(MethodOptions):
    steps: int = Field(
        default=4, ge=1, le=30, description="Maximum distance between a sub-pathway's nodes."
    )
    draws: int = Field(default=999, ge=19, le=100_000, description="Random gene sets per size.")
