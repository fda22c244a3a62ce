"""From a file to columns, and from columns of text to times, names, numbers and labels."""
