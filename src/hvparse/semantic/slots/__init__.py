"""From spans to values, and from parses to meanings."""
