"""All that guesses: which tracker, the facts that study.yaml leaves out, and the draft of that file."""
