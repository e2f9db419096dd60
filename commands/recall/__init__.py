"""`recall`: read the question, gather candidates by text, vector and graph, and fuse by score."""
