"""Files to recordings: samples on the tracker's clock, and messages. A module a format."""
