"""The conditional random field: its linear scorer, network and root classifier, and their training."""
