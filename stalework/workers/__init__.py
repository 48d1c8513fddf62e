"""The processes that `serve` and `worker` run, and their supervisor."""
