"""Drives the real `xrefd` process, as an editor or a shell would."""

from harness.client import XREFD, Client, Place, ResponseError
from harness.fixtures import Marks, lay_out
from harness.shell import Shell

__all__ = ["XREFD", "Client", "Marks", "Place", "ResponseError", "Shell", "lay_out"]
