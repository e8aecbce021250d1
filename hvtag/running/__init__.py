"""Which inputs go to which outputs, who does the work, and what survives an interruption."""
