"""Pages of text, in which some lines lead somewhere."""
