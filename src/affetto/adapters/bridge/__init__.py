"""Bridges between a text encoder and its decoder, for any backbone (Cross, Zhao and Ragni, 2026)."""
