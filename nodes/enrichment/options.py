"""Enrichment options, shared by the functions and the nodes."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Adjustment = Literal["bonferroni", "fdr", "none"]


class _Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class SearchOptions(_Options):
    search: Literal["greedy", "annealing", "genetic"] = Field(
        default="greedy", description="The subnetwork search algorithm."
    )
    iterations: int = Field(
        default=10, ge=1, le=10_000, description="Number of searches; `genetic` runs one."
    )
    score_quantile: float = Field(
        default=0.8, ge=0, le=1, description="Subnetworks must score above this quantile."
    )
    significant_share: float = Field(
        default=0.02,
        ge=0,
        le=1,
        description="Minimum fraction of the significant genes in a subnetwork (at least two).",
    )
    overlap: float = Field(
        default=0.5, ge=0, le=1, description="Maximum fraction of genes shared by two subnetworks."
    )
    max_subnetworks: int = Field(
        default=1000, ge=1, le=100_000, description="Maximum number of subnetworks kept."
    )
    max_depth: int = Field(
        default=1, ge=1, le=3, description="Greedy: maximum distance from the seed gene, in edges."
    )
    search_depth: int = Field(
        default=1, ge=1, le=3, description="Greedy: genes added before the score must improve."
    )
    start_from_significant: bool = Field(
        default=False, description="Annealing and genetic: start from all genes with z > 0."
    )
    steps: int = Field(default=10_000, ge=1, le=10**9, description="Annealing: number of steps.")
    first_temperature: float = Field(default=1, gt=0, description="Annealing: initial value.")
    last_temperature: float = Field(default=0.01, gt=0, description="Annealing: final value.")
    population: int = Field(default=400, ge=2, le=10_000, description="Genetic: population size.")
    generations: int = Field(
        default=200, ge=1, le=100_000, description="Genetic: stops early after 50 without gain."
    )
    crossover_rate: float = Field(
        default=1, ge=0, le=1, description="Genetic: crossover probability per pair of parents."
    )
    mutation_rate: float = Field(
        default=0, ge=0, le=1, description="Genetic: mutation probability per gene."
    )

    @property
    def search_count(self) -> int:
        return 1 if self.search == "genetic" else self.iterations


class GeneOptions(_Options):
    input_threshold: float = Field(
        default=0.05, gt=0, le=1, description="Maximum p-value of a significant gene."
    )


class TermOptions(_Options):
    enrichment_threshold: float = Field(
        default=0.05, gt=0, le=1, description="Maximum adjusted hypergeometric p of a term."
    )
    min_set_size: int = Field(default=10, ge=1, description="Smaller gene sets are excluded.")
    max_set_size: int = Field(default=300, ge=1, description="Larger gene sets are excluded.")
    adjustment: Adjustment = Field(default="bonferroni", description="Multiple testing correction.")


class SubnetworkOptions(SearchOptions, GeneOptions):
    pass


class PathfindROptions(SearchOptions, TermOptions, GeneOptions):
    calibrate: bool = Field(
        default=True,
        description="Add `p` and `fdr`: each term's test against the measured genes. `groups` does "
        "not depend on it.",
    )
    list_other_genes: bool = Field(
        default=False,
        description="Add `non_Signif_Snw_Genes`: the term's non-significant genes in the "
        "subnetwork with its lowest p-value.",
    )


class OverRepresentationOptions(TermOptions, GeneOptions):
    adjustment: Adjustment = Field(default="fdr", description="Multiple testing correction.")
    background_from: Literal["table", "gene_sets"] = Field(
        default="table",
        description="Used if `background` is not connected: all genes of the table with a "
        "p-value, or all genes of the gene sets.",
    )


class GeneSetTestOptions(_Options):
    method: Literal["cogloom", "padog"] = Field(
        default="cogloom", description="A joint competitive and rotation test, or PADOG."
    )
    resamples: int = Field(
        default=1999, ge=99, le=20_000, description="Rotations or, for PADOG, label permutations."
    )
    min_set_size: int = Field(default=5, ge=2, description="Minimum measured genes in a set.")
    max_set_size: int = Field(default=500, ge=2, description="Maximum measured genes in a set.")
