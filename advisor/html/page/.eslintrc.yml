root: true
extends: eslint:recommended
env: {browser: true, es6: true}
parserOptions: {ecmaVersion: 2020, sourceType: module}
rules:
  curly: [error, multi-or-nest, consistent]
  eqeqeq: error
  indent: [error, 2, {flatTernaryExpressions: true}]
  max-len: [error, 100]
  no-eval: error
  no-shadow: error
  no-var: error
  prefer-const: error
  quotes: [error, single]
  semi: error
  # A report holds other people's text, so nothing may be parsed as markup.
  no-restricted-properties:
    - error
    - {property: innerHTML}
    - {property: outerHTML}
    - {property: insertAdjacentHTML}
    - {property: html}
    - {object: document, property: write}
