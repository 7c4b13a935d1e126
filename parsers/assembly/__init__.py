"""From parts to profiles: runs, phases, joins, completeness, names and validation."""
