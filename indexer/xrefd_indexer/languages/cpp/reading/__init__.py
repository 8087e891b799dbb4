"""From a file as written to text that tree-sitter can parse, with a map back."""
