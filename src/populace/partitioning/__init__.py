"""Splitting a graph into balanced parts with a small cut."""
