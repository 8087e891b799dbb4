"""A folder of source files, kept indexed: discovery, scheduling, watching, and the states that queries run on."""

from xrefd_indexer.errors import XrefdError
from xrefd_indexer.workspace.indexing import Progress
from xrefd_indexer.workspace.state import State
from xrefd_indexer.workspace.status import Skipped, Status
from xrefd_indexer.workspace.workspace import Workspace, clean, find_root

__all__ = ["Progress", "Skipped", "State", "Status", "Workspace", "XrefdError", "clean", "find_root"]
