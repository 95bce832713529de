"""The measures of speed.py."""
