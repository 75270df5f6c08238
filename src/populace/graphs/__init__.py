"""Graphs: the type, and how other objects become one."""
