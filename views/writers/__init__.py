"""Tables and pages as CSV, JSON, Markdown or text, and the way into a file."""
