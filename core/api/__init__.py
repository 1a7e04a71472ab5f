"""What Python, the command line and the jobs all call."""
