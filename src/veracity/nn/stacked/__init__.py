"""The engine for the torch devices: many fits as one network, with an axis of fits on every tensor."""
