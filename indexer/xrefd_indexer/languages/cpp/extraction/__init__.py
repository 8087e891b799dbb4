"""From the parse tree to facts."""
