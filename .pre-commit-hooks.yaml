# A schema is read whole, from the config's sources, so no file names are passed.
- id: schemalint
  name: schemalint
  description: Block a schema change that gives a prediction target away.
  entry: schemalint check
  args: [--since, HEAD, --format, concise]
  language: python
  pass_filenames: false
  require_serial: true
  files: (?i)(\.sql|(^|/)(schemalint\.toml|pyproject\.toml|schemalint-baseline\.json|manifest\.json|catalog\.json))$
