"""The application: main loop, screens, menus and file handling."""
