"""Utilities that do not depend on workflows or nodes."""
