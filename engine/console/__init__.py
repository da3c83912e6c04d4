"""Terminal output: messages, progress, value previews and the Markdown reference."""
