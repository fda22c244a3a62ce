"""What operators bring and look at: uploads, labels, incidents, and the logs that they make together."""
