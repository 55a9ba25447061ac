"""The Hidden Vector State model: generative, trained by EM with negative examples."""
