"""The models that params.yaml can name, one file each."""
