"""What a project reads, and how that went."""
