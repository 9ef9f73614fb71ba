"""Adapters for Matcha-TTS."""
