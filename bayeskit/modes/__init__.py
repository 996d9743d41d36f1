"""Modes, and approximations of the posterior, each checked by numbers."""
