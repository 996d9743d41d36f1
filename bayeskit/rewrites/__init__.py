"""A syntax tree to another Stan program, one file for each rewrite."""
