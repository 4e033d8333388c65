"""What touches what: nodes, shared arcs, and the guards that keep them."""
