"""The workflow data model: parsing, loading, migration and file access rules."""
