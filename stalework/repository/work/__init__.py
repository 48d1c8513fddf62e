"""Finds where the work on each bead is, in the commits, branches and worktrees of a clone."""
