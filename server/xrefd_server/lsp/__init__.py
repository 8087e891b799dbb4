"""The language server: `launch` starts it, `session` keeps its state, and `answers` and `listings` serve requests."""
