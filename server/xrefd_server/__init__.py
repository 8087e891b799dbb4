"""The language server and the command line: two thin skins on the same queries."""
