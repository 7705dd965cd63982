"""What calls return: rankings and tables, and how they print."""
