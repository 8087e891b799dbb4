"""The cross-reference library: workspace, store, languages and queries. It knows nothing of LSP or terminals."""
