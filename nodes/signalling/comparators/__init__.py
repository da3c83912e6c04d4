"""Five published pathway methods, for comparison with DEAP and iDEAP."""
