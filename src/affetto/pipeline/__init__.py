"""Parameters, job keys, stamps and tracking."""
