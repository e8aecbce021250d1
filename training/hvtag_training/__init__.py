"""From labelled sentences and a recipe to a run folder."""

import os

# Downloading an encoder should tell the hub nothing else about this machine.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
