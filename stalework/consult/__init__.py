"""Prompts, replies and the consultants that turn one into the other. No Django."""
