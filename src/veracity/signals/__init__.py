"""Cutting, cleaning, scaling and reshaping of pupil traces."""
