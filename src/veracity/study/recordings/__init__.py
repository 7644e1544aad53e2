"""The steps from files of samples to named trials around an onset. `read` takes them in turn."""
