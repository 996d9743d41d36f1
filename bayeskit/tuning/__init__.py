"""Run a rewritten program: learn its coordinates, and check it against the user's."""
