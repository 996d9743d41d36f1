"""Tables and dicts to checked arrays and labels."""
