"""Learn a nested semantic parser from sentences and their meanings."""
