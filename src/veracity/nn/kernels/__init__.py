"""The networks' training epochs, compiled for the CPU with Numba."""
