# check looks at the whole library, since the rules of one file bear on the others.
# If the library is not in scars/, name it in `args`.
- id: scarc-check
  name: scarc check
  description: Find mistakes, failing examples, and dead or redundant rules.
  entry: scarc check
  language: python
  files: \.scar$
  pass_filenames: false
- id: scarc-fmt
  name: scarc fmt
  description: Lay rules out in the one style.
  entry: scarc fmt
  language: python
  files: \.scar$
