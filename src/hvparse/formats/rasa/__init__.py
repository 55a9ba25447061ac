"""Rasa's training data, and the settings of a bot."""
