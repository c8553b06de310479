"""Text, categories and photo vectors become word counts per street."""
