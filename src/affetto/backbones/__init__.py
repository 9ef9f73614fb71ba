"""Text-to-speech models with named injection points."""
