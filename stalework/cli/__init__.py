"""The `stalework` command."""
