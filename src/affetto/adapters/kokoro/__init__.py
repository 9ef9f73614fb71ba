"""Adapters for Kokoro."""
