"""Values: where training finds them in a text, and how parsing reads them from a span."""
