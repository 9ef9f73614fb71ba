"""Manifests, readers and splits."""
