"""Recordings to a study: events, names, logs, resampling. Start at read.py."""
