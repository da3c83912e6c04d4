"""Compiles a workflow into a plan, and validates it without running it."""
