"""Sweeps over problem families: running, storing and summarising them."""
