"""Simulated studies, whose truth is known, and the demo's workbooks."""
