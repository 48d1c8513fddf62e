"""HumanInLoop, a Claude Code plugin in which one agent criticises the spec of another."""
