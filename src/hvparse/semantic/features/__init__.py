"""The features of words and utterances, for training and for parsing."""
