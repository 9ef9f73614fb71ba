"""Judges, metrics and their intervals."""
