"""Fitting styles and adapters to a frozen Kokoro."""
