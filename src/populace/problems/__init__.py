"""The problems that `solve` takes, one to a file."""
