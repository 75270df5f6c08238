"""`solve`: which method for which problem."""
