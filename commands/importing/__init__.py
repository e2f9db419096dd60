"""The `import` operation, for every kind of file."""
