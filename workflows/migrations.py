"""Migrations of the workflow format and the bundled meta-nodes. See docs/migrations.md."""

from cogloom.engine.migrations import (
    FormatMigration,
    MetaNodeMigration,
    Migration,
    ReleasedMetaNode,
    ValueTypeRename,
)
from cogloom.workflows.study_migration import merge_studies

_RELEASE_0_1_0_DIGESTS = {
    "any-selection": "512a998af3f875c5",
    "classifier": "e5456c4864bd31c5",
    "cognet-joint-selection": "91238f4083ff649d",
    "cognet-mate-selection": "dfd97c9bf7a364ed",
    "cognet-selection": "3f1e1bc55fa0abf1",
    "cognet-study": "4ed536489750e3f0",
    "cross-validate-subpathways": "298a0d5d7f9b9fa3",
    "pathway-groups": "c7275a3b6a0d8f0a",
    "pathway-pictures": "c45efb5a43124673",
    "plan-study": "294977b9ef4adf7d",
    "prepare-data": "b670ad2e2b5d5d8b",
    "rank-groups": "a39faa9567c88dc9",
    "read-data": "bff59c8b5d93d974",
    "read-gene-sets": "179b40173ad730a6",
    "read-genes": "87eb754d22569f82",
    "read-network": "507bd50f43f5b931",
    "read-pathways": "8616a154876d92ad",
    "read-references": "dc45b73913c3be81",
    "read-samples": "2981d5e99e2613ed",
    "read-table": "90ed62ecd0137208",
    "read-targets": "cc17983bf89ff771",
    "report-comparison": "4d9dd4251770d3ed",
    "report-dataset": "79ddffecae45a901",
    "report-prediction": "1a4fa908a00291db",
    "report-study": "8ef4bf3fcff7e3ad",
    "report-terms": "1b41cc180645fa5d",
    "report-validation": "f71f06697e0b6296",
    "report-write": "8517723e48861d28",
    "set-groups": "96671b80d85ba5b8",
    "set-selection": "2d19c0e6bde714f3",
    "subpathway-comparison-section": "debcbf84e5dc80e7",
    "subpathway-selection": "cad1d399bc91da7d",
    "summarise-study": "dee8005e573e5360",
    "svm-rce-selection": "01769b356db08bab",
    "svm-rne-selection": "cadc3a48f22a5673",
    "test-cohort": "cd601a30eac22b15",
    "test-selection": "153d952e5fbcb30f",
    "training-part": "7d3d20c6e255d368",
    "training-split": "8cab961d564b9505",
    "write-comparison": "04e5bbe24f496897",
    "write-study": "ddd3194263212352",
    "write-tables": "dad81dc2a0f6b939",
    "write-validation": "b4c6b55a098ff812",
}

_NORMALISATION = "Values are normalised between samples, counts by TMM."
_SCALE_DETECTION = "Estimated counts are detected as counts, and sparse FPKM as linear."
_PROBABILITIES = "Probabilities are corrected for undersampling."
_SET_SIZE = "Pathways of up to 600 genes are admitted by default, instead of 300."
_MATRICES = (
    "Quantifiers' files are read as counts, gene annotation columns are not samples, and a scaled "
    "AnnData gives its unscaled values."
)
_SHARED_PROBES = "A probe shared with a non-coding gene is kept for its protein-coding gene."
_GENE_SETS = (
    "GMX files, and GMT files without descriptions or with weights, give whole sets. Pathogen "
    "genes are dropped from Reactome sets."
)
_LOCUS_TAGS = "STRING's locus tags lose their taxon prefix."
_EVIDENCE = "Summaries name only the pathways and genes that pass a test on all samples."
_SUBJECTS = "Gene tests average each subject's replicates, and test pairs as pairs."
_GROUPING = "Subjects, duplicates and clinical columns are detected by their values."
_STRATA = "Labels are permuted within the levels of confounders."
_INTERVALS = "Confidence intervals are wider."
_JOINT = "cognet-joint selects pathways on whole-pathway evidence, and classifies by LDA."
_RESULT_CHANGES_SINCE_0_1_0 = {
    "any-selection": [_JOINT, _SET_SIZE, _SUBJECTS],
    "cognet-joint-selection": [_JOINT, _SET_SIZE, _SUBJECTS],
    "cognet-mate-selection": [_SET_SIZE, _SUBJECTS],
    "cognet-selection": [_SET_SIZE, _SUBJECTS],
    "cognet-study": [
        _EVIDENCE,
        _NORMALISATION,
        _PROBABILITIES,
        _SET_SIZE,
        _SUBJECTS,
        _STRATA,
        _INTERVALS,
    ],
    "cross-validate-subpathways": [_NORMALISATION, _PROBABILITIES],
    "pathway-groups": [_SET_SIZE, _SUBJECTS],
    "pathway-pictures": ["Large pathways are drawn with fewer nodes and edges."],
    "plan-study": [_PROBABILITIES, _STRATA],
    "prepare-data": [_NORMALISATION, _SCALE_DETECTION, _GROUPING],
    "read-data": [_MATRICES, _SHARED_PROBES, _NORMALISATION, _SCALE_DETECTION, _GROUPING],
    "read-gene-sets": [_GENE_SETS],
    "read-genes": [_SHARED_PROBES],
    "read-network": [_LOCUS_TAGS],
    "read-references": [_GENE_SETS, _LOCUS_TAGS],
    "read-samples": [_MATRICES, _SHARED_PROBES, _SCALE_DETECTION],
    "read-table": [_MATRICES, _SHARED_PROBES],
    "read-targets": [_GENE_SETS],
    "report-dataset": [_SUBJECTS],
    "report-study": [_SUBJECTS],
    "set-groups": [_SUBJECTS],
    "set-selection": [_SUBJECTS],
    "summarise-study": [_EVIDENCE, _NORMALISATION, _PROBABILITIES, _SUBJECTS, _INTERVALS],
    "svm-rce-selection": [_SUBJECTS],
    "svm-rne-selection": [_SUBJECTS],
    "test-cohort": [_NORMALISATION, _PROBABILITIES, _SUBJECTS, _STRATA],
    "test-selection": [_SUBJECTS],
    "training-part": [_PROBABILITIES],
    "training-split": [_NORMALISATION, _PROBABILITIES],
    "write-comparison": [_INTERVALS],
    "write-study": [_SUBJECTS],
}

MIGRATIONS: list[Migration] = [
    *(ReleasedMetaNode(name, 1, digest) for name, digest in _RELEASE_0_1_0_DIGESTS.items()),
    MetaNodeMigration(
        "report-terms",
        from_version=1,
        result_change="A term is enriched only if its new `fdr` is at most 0.05.",
    ),
    *(
        MetaNodeMigration(name, from_version=1, result_change=" ".join(changes))
        for name, changes in _RESULT_CHANGES_SINCE_0_1_0.items()
    ),
    FormatMigration(from_format=1, convert=merge_studies),
    ValueTypeRename("Design", "StudyDesign"),
    ValueTypeRename("Findings", "StudyResults"),
    ValueTypeRename("Round", "SplitContext"),
    ValueTypeRename("Trials", "SplitResults"),
]
