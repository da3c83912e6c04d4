"""Synonyms and KNIME's names of the palette's entries, by node or meta-node name."""

SYNONYMS = {
    "AdjustP": "multiple testing, FDR, Benjamini-Hochberg, Bonferroni",
    "AggregatePseudobulk": "single cell, scRNA-seq",
    "AssignFolds": "X-Partitioner, k-fold cross-validation",
    "ChooseClasses": "labels, target, convert table to data set",
    "ChooseColumns": "Column Filter, select columns",
    "Classifier": "Random Forest Learner, SVM Learner, Logistic Regression, K Nearest Neighbor",
    "ClusterGenes": "k-Means",
    "Concatenate": "append rows, rbind",
    "CorrectBatches": "ComBat, batch effect",
    "CountingLoop": "Counting Loop Start, Loop End, repeat",
    "DatasetTable": "convert data set to table",
    "DropLowCounts": "gene filter, filterByExpr",
    "DropLowExpression": "gene filter",
    "Duplicates": "Duplicate Row Filter, unique",
    "FeedbackLoop": "Recursive Loop Start",
    "FilterRows": "Row Filter, subset",
    "FitLinearModel": "limma, voom, differential expression, covariates",
    "FitPredict": "Random Forest Predictor, train",
    "ForEach": "Table Row To Variable Loop Start, Loop End, batch",
    "Formula": "Math Formula, Rule Engine, mutate",
    "GeneTest": "differential expression, Wilcoxon",
    "GroupRows": "GroupBy, aggregate",
    "HeatMap": "Heatmap",
    "JoinTables": "Joiner, merge",
    "KeepVariableGenes": "gene filter, Low Variance Filter, highly variable",
    "LogScale": "Normalizer, normalise, TMM, CPM, log2",
    "MissingValues": "impute",
    "OverRepresentation": "ORA, Fisher, enrichment",
    "PrincipalComponents": "PCA, dimensionality reduction",
    "QuantileNormalise": "Normalizer",
    "RenameColumns": "Column Renamer",
    "RocPlot": "ROC Curve, AUC",
    "RunPrerankedGsea": "fgsea, enrichment",
    "Score": "Scorer, accuracy, AUC",
    "ScoreGeneSets": "ssGSEA, GSVA",
    "Script": "Python Script, code",
    "ShuffleLabels": "Target Shuffling, permutation",
    "SortRows": "Sorter, order",
    "StratifiedSplit": "Partitioning, Table Partitioner, train test split, holdout",
    "Switch": "CASE Switch, IF Switch",
    "TTest": "One-way ANOVA, Independent groups t-test",
    "TableLoop": "Table Row To Variable Loop Start, Parameter Optimization, sweep",
    "TableReader": "CSV Reader, Excel Reader, File Reader, import, load",
    "TableWriter": "CSV Writer, export, save",
    "UnderSample": "Equal Size Sampling, Row Sampling, balance",
    "WorkbookWriter": "Excel Writer",
}

CONVERTERS = frozenset({"ChooseClasses", "DatasetTable", "prepare-data"})
"""Entries that change a value's type without analysing it."""

INTERNAL_META_NODES = frozenset(
    {
        *("any-selection", "classifier", "plan-study", "report-dataset", "summarise-study"),
        *("subpathway-comparison-section", "test-selection", "training-part", "training-split"),
    }
)
