"""An open document as its editor has it. pygls's own would split lines at form feeds."""

from __future__ import annotations

import os
import re

from xrefd_indexer.queries.positions import Encoding, offset_of
from xrefd_server.lsp.messages import Edit

BYTE_ORDER_MARK = "\ufeff"
_SURROGATE = re.compile("[\ud800-\udfff]")


def well_formed(text: str) -> str:
    """Without the halves of surrogate pairs that JSON, and a file name that is not UTF-8, can bring."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


class Document:
    def __init__(self, uri: str, path: str, text: str) -> None:
        self.uri = uri
        self.path = path  # absolute
        self.real_path = os.path.realpath(path)
        self.text = well_formed(text)

    def apply(self, edit: Edit, encoding: Encoding) -> None:
        text = well_formed(edit.text)
        if edit.range:
            start, end = sorted(offset_of(self.text, at, encoding) for at in (edit.range.start, edit.range.end))
            text = self.text[:start] + text + self.text[end:]
        self.text = text

    def margin(self, encoding: Encoding) -> int:
        """The width of what the editor counts on the first line, and the index does not."""
        return encoding.width(BYTE_ORDER_MARK) if self.text.startswith(BYTE_ORDER_MARK) else 0
