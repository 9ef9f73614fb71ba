"""Emotion embedders and the neutral anchor."""
