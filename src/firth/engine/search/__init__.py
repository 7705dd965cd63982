"""Exact search. `searches` holds the public calls, and `planner` lists the algorithms."""
