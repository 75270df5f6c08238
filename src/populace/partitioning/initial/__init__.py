"""First partitions of small graphs."""
