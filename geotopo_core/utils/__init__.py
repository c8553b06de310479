"""Small tools that every package uses: arrays, option checks, threads and folders."""
