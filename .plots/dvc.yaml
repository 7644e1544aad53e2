plots: []
