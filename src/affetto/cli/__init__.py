"""The `affetto` command."""
