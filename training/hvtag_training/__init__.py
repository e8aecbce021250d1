"""From labelled sentences and a recipe to a run folder."""
