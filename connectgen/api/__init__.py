"""The Python face of connectgen. It runs the commands' own jobs, on threads, and prints nothing."""
