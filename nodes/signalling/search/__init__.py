"""DEAP and iDEAP: the highest-scoring signed path of a pathway or of its sub-pathways."""
