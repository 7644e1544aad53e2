"""A model fitted to a whole study: its file, and predictions from it."""
