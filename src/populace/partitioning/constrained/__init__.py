"""Partitions with several weights, fixed vertices, connected parts or the volume objective."""
