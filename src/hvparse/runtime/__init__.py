"""Compiling, sharing out and reporting on work."""
