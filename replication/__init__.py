"""Remake the tables and figures of both papers from the anger study. Its stages run from the project's root."""

import stages  # noqa: F401  (puts this checkout's library first on the path)
