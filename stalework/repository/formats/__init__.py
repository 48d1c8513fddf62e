"""The formats that Stalework reads."""
