"""Greedy, annealing and genetic searches for active subnetworks."""
