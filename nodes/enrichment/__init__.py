"""PathfindR, its subnetwork searches, gene set tests and term clustering."""

from cogloom.engine.node import Family

FAMILY = Family("Enrichment", "circle_nodes", 80)
