"""Recordings to trials around an onset; the design; the simulator."""
