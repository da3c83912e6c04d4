"""Composite widgets and the services that panels share."""
