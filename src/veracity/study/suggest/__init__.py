"""A study.yaml to start from, for a folder that has none. `folder.suggest` is the way in."""
