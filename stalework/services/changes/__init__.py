"""The life of a change: pending, then applied, refused or cancelled."""
