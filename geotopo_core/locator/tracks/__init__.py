"""Locate photos on a recorded GPS track, by the time at which they were taken."""
