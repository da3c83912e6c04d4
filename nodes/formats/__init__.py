"""Parsers for input files: from bytes to tables, networks and gene sets."""
