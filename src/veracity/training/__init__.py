"""One training loop, over an epoch that torch or a compiled kernel runs."""
