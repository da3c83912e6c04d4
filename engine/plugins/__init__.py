"""Discovery of nodes, migrations and bundled workflows through entry points."""
