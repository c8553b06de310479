"""The street network: its segments and roads, what lies near them, and paths through them."""
