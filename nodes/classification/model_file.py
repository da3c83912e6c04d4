"""The schema of `model.json`, and its serialisation. Later releases must read every format."""

import json
from collections.abc import Iterable
from typing import Annotated, Literal, Self

import pandas as pd
from pydantic import BaseModel, Field, ValidationError, model_validator

from cogloom.engine.errors import InputError
from cogloom.engine.model.json_parsing import check_format
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.classification.fitted import FittedClassifier, StrictModel
from cogloom.nodes.tables.stacking import stack_frames

MODEL_FORMAT = 2
_MAX_LOG2 = 1000
_MAX_FILE_BYTES = 200_000_000


class ModelGene(StrictModel):
    name: str
    mean: float
    """The training mean after normalisation. It is imputed for missing values."""
    sd: float = Field(ge=0)
    log_fc: float
    pathways: list[str]


class Reference(StrictModel):
    """The target of normalisation, with one value per gene."""

    method: Literal["profile", "quantile"]
    """See `ReferenceProfile` for `profile`. Models of format 1 use quantile normalisation."""
    genes: list[str]
    values: list[float]
    floor: float | None = Field(default=None, gt=-_MAX_LOG2, lt=_MAX_LOG2)
    library_size: float | None = Field(default=None, gt=0)


class ModelCovariate(StrictModel):
    """A covariate's terms: an indicator of each of `levels` or, without levels, one z-score."""

    name: str
    is_batch: bool
    levels: list[str]
    mean: float
    sd: float = Field(gt=0)
    term_means: list[float]
    coefficients: list[list[float]]
    """By term and gene. Their products with the centred terms are subtracted from a sample."""

    def is_consistent(self, gene_count: int) -> bool:
        term_count = len(self.levels) or 1
        sizes = [len(row) for row in self.coefficients]
        return len(self.term_means) == term_count and sizes == [gene_count] * term_count


class SavedModel(StrictModel):
    cogloom_model: Literal[2]
    """The format version."""
    method: str
    positive: str
    negative: str
    positives: int
    negatives: int
    pathways: dict[str, str]
    """Pathway names by id, in rank order."""
    genes: list[ModelGene]
    classifier: Annotated[FittedClassifier, Field(discriminator="form")]
    reference: Reference | None
    """None if the training data were not normalised between samples."""
    log_odds_correction: float
    """Added to the classifier's log odds, it restores the class balance before undersampling."""
    covariates: list[ModelCovariate] = Field(default_factory=list)

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if not self.classifier.is_consistent(len(self.genes)):
            raise ValueError('"classifier" is malformed or inconsistent with "genes"')
        if self.reference and len(self.reference.genes) != len(self.reference.values):
            raise ValueError('"reference.genes" and "reference.values" differ in length')
        if not all(covariate.is_consistent(len(self.genes)) for covariate in self.covariates):
            raise ValueError('"covariates" is malformed or inconsistent with "genes"')
        return self

    def count_classes(self) -> dict[str, int]:
        return {self.positive: self.positives, self.negative: self.negatives}

    def describe(self) -> str:
        return (
            f"{self.method} on {format_count(len(self.genes), 'gene')} of "
            f"{format_count(len(self.pathways), 'group')}, trained on {self.positives} "
            f'"{self.positive}" and {self.negatives} "{self.negative}" samples.'
        )

    def make_gene_table(self) -> pd.DataFrame:
        rows = [(gene.name, ", ".join(gene.pathways), gene.log_fc) for gene in self.genes]
        return pd.DataFrame(rows, columns=["gene", "pathways", "log_fc"])

    def make_pathway_table(self) -> pd.DataFrame:
        rows = [
            (rank, key, name, ", ".join(gene.name for gene in self.genes if key in gene.pathways))
            for rank, (key, name) in enumerate(self.pathways.items(), 1)
        ]
        return pd.DataFrame(rows, columns=["rank", "pathway_id", "pathway_name", "genes"])


class OneVsRestModel(StrictModel):
    """A model of more than two classes: one two-class model of each class against the rest."""

    cogloom_model: Literal[2]
    classes: list[SavedModel] = Field(min_length=3)

    @model_validator(mode="after")
    def _check_class_names(self) -> Self:
        if len(set(self.class_names)) < len(self.classes):
            raise ValueError('two items of "classes" have the same "positive"')
        return self

    @property
    def class_names(self) -> list[str]:
        return [model.positive for model in self.classes]

    def count_classes(self) -> dict[str, int]:
        return {model.positive: model.positives for model in self.classes}

    def describe(self) -> str:
        gene_count = len({gene.name for model in self.classes for gene in model.genes})
        sizes = ", ".join(f'{model.positives} "{model.positive}"' for model in self.classes)
        return (
            f"one-vs-rest {self.classes[0].method} on {format_count(gene_count, 'gene')}, trained "
            f"on {sizes} samples."
        )

    def stack_tables(self, tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
        """Concatenate one table per class, after the column `contrast`."""
        contrasts = [f"{model.positive} vs {model.negative}" for model in self.classes]
        return stack_frames(list(tables), contrasts, "contrast")

    def make_gene_table(self) -> pd.DataFrame:
        return self.stack_tables(model.make_gene_table() for model in self.classes)

    def make_pathway_table(self) -> pd.DataFrame:
        return self.stack_tables(model.make_pathway_table() for model in self.classes)


type AnyModel = SavedModel | OneVsRestModel


class _Header(BaseModel):
    cogloom_model: int
    classes: object = None


def parse_model(text: str) -> AnyModel:
    """Parse a model of the current format. Raises ValidationError."""
    model_class = OneVsRestModel if _Header.model_validate_json(text).classes else SavedModel
    return model_class.model_validate_json(text)


def _upgrade_format_1(text: str) -> str:
    """Record what format 1 implied: quantile normalisation, and no correction of probabilities."""
    document = json.loads(text) | {"cogloom_model": 2, "log_odds_correction": 0}
    if isinstance(document.get("reference"), dict):
        document["reference"]["method"] = "quantile"
    return json.dumps(document)


def read_model(content: bytes, file_name: str) -> AnyModel:
    """Parse and validate a model file. `file_name` is used in error messages."""
    remedy = "Use the model.json that a study wrote."
    if len(content) > _MAX_FILE_BYTES:
        raise InputError(f"{file_name} exceeds {_MAX_FILE_BYTES // 10**6} MB.", remedy)
    try:
        text = content.decode("utf-8-sig")
        version = _Header.model_validate_json(text).cogloom_model
    except UnicodeDecodeError, ValidationError:
        raise InputError(f"{file_name} is truncated or is not a Cogloom model.", remedy) from None
    check_format(version, MODEL_FORMAT, file_name)
    try:
        return parse_model(_upgrade_format_1(text) if version == 1 else text)
    except ValidationError as error:
        first = error.errors()[0]
        location = f" at {'.'.join(map(str, first['loc']))}" if first["loc"] else ""
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{file_name} is invalid{location}: {cause}.", remedy) from None


def serialise_model(model: AnyModel) -> bytes:
    return model.model_dump_json().encode() + b"\n"
