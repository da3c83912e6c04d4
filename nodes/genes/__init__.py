"""Gene names, gene tables, networks, gene sets and signed pathways."""
