"""The default search for a problem that offers nothing but its costs."""
