- id: mnemolog-check
  name: Check published memory
  description: Fails if a memory in .mnemolog/ is outdated, conflicting, malformed or holds a secret.
  entry: mnemolog publish --check
  language: python
  pass_filenames: false
  always_run: true
