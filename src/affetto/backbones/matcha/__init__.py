"""Matcha-TTS (Mehta et al., 2024). Sequences are (batch, time, channels) throughout."""
