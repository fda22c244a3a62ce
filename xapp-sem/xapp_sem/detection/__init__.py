"""From a batch of indications to decisions and incidents."""
