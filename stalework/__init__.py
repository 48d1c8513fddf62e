"""Stalework catches the stalled work of coding agents and gets it moving again."""
