"""Arrays in, arrays out: checks, planning and threads."""
