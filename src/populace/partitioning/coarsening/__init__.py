"""Shrinking a graph by merging clusters of vertices."""
