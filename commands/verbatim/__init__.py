"""What other memory servers say, stored as they say it: exact names, any type, any relation."""
