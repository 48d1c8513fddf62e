"""Gets alerts to people and channels: grouped, sent once, and retried until they arrive."""
