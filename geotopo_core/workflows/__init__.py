"""The jobs that users ask for, one function for each Processing algorithm."""
