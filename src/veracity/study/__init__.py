"""From a folder of recordings to one table of trials; and the simulator."""
