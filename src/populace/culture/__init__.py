"""The Adaptive Culture Heuristic (Fontanari 2010), for any problem."""
