"""What agents report, their mailboxes, and the commands that reach them."""
