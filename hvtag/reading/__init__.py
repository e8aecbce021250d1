"""From an input file to chunks of rows."""
