"""Populace behind other libraries' interfaces."""
