"""What venue categories mean: codes of economic activity, English words, and names in other languages."""
