"""Listening tests: building, serving, importing and analysing them."""
