"""Every write goes through these, whoever asks: pages, admin, API, MCP, commands or tasks."""
