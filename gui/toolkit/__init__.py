"""Wrappers around Dear PyGui, which no other package imports."""
