"""Mels to audio."""
