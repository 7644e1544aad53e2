"""The networks: their weights, the loop that trains many fits at once, its two engines, and pruning."""
