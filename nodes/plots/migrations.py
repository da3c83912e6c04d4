"""Upgrades of stored workflows that use this family's nodes."""

from cogloom.engine.migrations import NodeMigration

MIGRATIONS = [
    NodeMigration("VolcanoPlot", from_version=1, settings={"named": "label_count"}),
    NodeMigration("HeatMap", from_version=1, settings={"most": "max_genes"}),
    NodeMigration("FrequencyPlot", from_version=1, settings={"most": "max_rows"}),
    NodeMigration("BarChart", from_version=1, settings={"most": "max_categories"}),
    NodeMigration("BoxPlot", from_version=1, settings={"most": "max_categories"}),
    NodeMigration("BubbleChart", from_version=1, settings={"most": "max_terms"}),
    NodeMigration("TermGeneGraph", from_version=1, settings={"most": "max_terms"}),
    NodeMigration("TermGeneHeatMap", from_version=1, settings={"most": "max_terms"}),
    NodeMigration("UpSetPlot", from_version=1, settings={"most": "max_terms"}),
    NodeMigration("ComparisonPlot", from_version=1, settings={"most": "max_terms"}),
    NodeMigration("ScoreHeatMap", from_version=1, settings={"most": "max_terms"}),
    NodeMigration("ClusterPlot", from_version=1, settings={"most": "max_clusters"}),
]
