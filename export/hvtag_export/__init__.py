"""From a run folder to a bundle: trace, quantise, calibrate, check."""
