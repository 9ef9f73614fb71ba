"""Models and corpora from elsewhere, cached outside the workspace."""
