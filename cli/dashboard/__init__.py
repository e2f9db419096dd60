"""Memory as pages: the dashboard, and the single file of `view`."""
