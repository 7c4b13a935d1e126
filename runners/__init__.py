"""Start a runtime or a command, and leave its ordinary reports in a folder."""
