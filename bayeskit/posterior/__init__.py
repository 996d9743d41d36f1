"""Draws and their statistics, diagnostics and storage. Nothing here knows of CmdStan."""
