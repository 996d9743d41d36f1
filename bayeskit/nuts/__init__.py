"""The pilot, the metric, the chains, and when a run is redone."""
