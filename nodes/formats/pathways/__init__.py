"""Parsers of signed pathway formats."""
