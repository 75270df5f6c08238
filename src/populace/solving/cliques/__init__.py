"""The search for cliques and independent sets."""
