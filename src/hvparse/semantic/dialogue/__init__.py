"""What surrounds a text: values carried from the context, and a recogniser's other hypotheses."""
