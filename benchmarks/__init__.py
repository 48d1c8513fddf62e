"""Seeded benchmarks. Run them with `make bench`."""
