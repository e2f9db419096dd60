"""What the ledger means, kept ready to read. Any of it can be deleted and rebuilt by replay."""
