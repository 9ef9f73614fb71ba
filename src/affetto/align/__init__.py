"""Durations from recordings."""
