"""`stalework loop`: measure, give the agent its prompt, and measure again."""
