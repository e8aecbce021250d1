"""From tagged chunks to an output file."""
