"""A file to a table or a dict."""
