"""The inner loop of each search algorithm, under the name of its plan."""
