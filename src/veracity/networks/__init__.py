"""The networks: their torch modules, and their weights as plain arrays."""
