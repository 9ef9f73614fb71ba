"""Models that embed who is speaking."""
