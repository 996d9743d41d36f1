"""Prediction, checks, comparison and approximations."""
