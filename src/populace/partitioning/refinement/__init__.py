"""Improving a partition, and restoring its balance."""
