"""One module for each program. Each is imported only by the process that runs that program."""
