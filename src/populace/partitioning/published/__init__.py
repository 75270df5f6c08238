"""The bisections of Menon et al. (1995), section 3, and the ones they compare with."""
