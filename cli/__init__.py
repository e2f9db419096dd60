"""The `mnemolog` command. A verb parses arguments into an operation and renders its result."""
