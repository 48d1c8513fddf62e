"""What runs beside a coding agent, and how each agent program is told to run it. No Django."""
