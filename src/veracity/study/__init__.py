"""The one type that holds trials, its file, and its design."""
