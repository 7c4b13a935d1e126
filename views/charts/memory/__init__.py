"""The charts of a pool over time: live bytes, lifetimes and offsets."""
