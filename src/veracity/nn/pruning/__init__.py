"""Making a network narrower, and choosing how narrow."""
