"""The search for MaxSAT."""
