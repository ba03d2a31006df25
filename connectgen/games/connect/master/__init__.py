"""What `master` knows of five in a row, and of Connect Four."""
