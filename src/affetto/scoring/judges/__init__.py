"""Models that name the emotion of a clip."""
