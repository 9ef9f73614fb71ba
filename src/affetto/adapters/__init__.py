"""Trainable additions to a frozen backbone."""
