"""A made-up team's month, played through the real readers and services on a moved clock."""

from stalework.demo.build import build_demo

__all__ = ["build_demo"]
