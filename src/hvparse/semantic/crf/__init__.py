"""The CRF: its linear scorer, network and root classifier, and their training."""
