"""The verdict, its controls and its power. Start at verdict.py."""
