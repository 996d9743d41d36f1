"""Stan text to a tree: what each statement is and rests on, and old syntax."""
