"""The steps that differ for Kokoro."""
