"""Operating system services: background threads, file dialogs and stored preferences."""
