"""Runs workflows in a worker process, and tracks their progress and results for the editor."""
