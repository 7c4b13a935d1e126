"""Named tables: what a screen shows and an export writes, with their filters and widths."""
