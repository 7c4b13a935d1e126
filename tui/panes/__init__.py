"""One file for each thing that can fill the body of the screen."""
