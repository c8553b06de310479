"""What lines each street: venues by group, buildings and land."""
