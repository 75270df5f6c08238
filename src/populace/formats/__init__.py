"""Readers and writers, one file to a format."""
