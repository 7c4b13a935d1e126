"""The explorer. Only this package imports Textual, and only once the first screen is up."""
