"""The programs that score, replicate and predict for a program that does none of this itself."""
