"""A format that a TOML file describes. docs/layouts.md has its keys."""
