"""The pages' addresses, one module for each area."""
