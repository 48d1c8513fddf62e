"""What the formats share that keep their questions as entries in Markdown."""
