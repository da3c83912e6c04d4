"""The built-in commands. Each function takes the parsed arguments."""
