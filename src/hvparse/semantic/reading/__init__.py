"""From texts to results: scoring, searching, weighing the readings, and building their meanings."""
