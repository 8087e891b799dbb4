"""The SQLite store that all of a user's workspaces share. It knows contents and facts, and nothing of paths."""

from xrefd_indexer.store.database import Damaged, Stamp, StoreChanged, cache_folder
from xrefd_indexer.store.store import NewFacts, Section, Store

__all__ = ["Damaged", "NewFacts", "Section", "Stamp", "Store", "StoreChanged", "cache_folder"]
