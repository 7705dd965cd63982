"""The search algorithms, one to a module. `planner.ALGORITHMS` is their table."""
