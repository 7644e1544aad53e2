"""The `veracity` command."""
