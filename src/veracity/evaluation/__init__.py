"""Splits, cross-validation, statistics and the audit."""
