"""Runs a plan: scheduling, task execution, events and provenance."""
