"""The text front end: written English to phoneme tokens."""
