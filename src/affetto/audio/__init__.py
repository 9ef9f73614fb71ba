"""The signal front end: files, mels, pitch."""
