"""Metrics files, figures and the Markdown report."""
