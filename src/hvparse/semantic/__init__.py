"""The semantic parser."""
