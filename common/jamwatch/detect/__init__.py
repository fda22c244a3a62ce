"""What `jamwatch detect` does with a log: it decides the reports, and writes the results."""
