"""Visual place recognition: find the training photos that show the same place as a photo."""
