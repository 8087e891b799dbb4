"""A snapshot as it is stored: one blob, in columns, that loads in milliseconds."""

from __future__ import annotations

from array import array

import zstandard
from msgspec import Struct
from pyroaring import BitMap

from xrefd_indexer.languages import LANGUAGES, TEXT
from xrefd_indexer.store import Stamp
from xrefd_indexer.workspace import versions, wire
from xrefd_indexer.workspace.column import Column
from xrefd_indexer.workspace.layout import Layout, Paths, Surroundings
from xrefd_indexer.workspace.packed import Defines, Packed
from xrefd_indexer.workspace.snapshot import Services, Snapshot
from xrefd_indexer.workspace.tree import Tree, paths_of


class Hints(Struct, frozen=True, array_like=True):
    """The include folders of `compile_commands.json`, which is too large to read at each start."""

    signatures: tuple[int, ...] = ()
    folders: tuple[str, ...] = ()


class Manifest(Struct):
    """Columns are in the order of the tree's sorted paths."""

    stamp: Stamp
    extractors: dict[str, int] = {}
    tree: Tree = {}
    surroundings: Surroundings = Surroundings()
    hints: Hints = Hints()
    codes: bytes = b""
    digests: bytes = b""
    contents: bytes = b""
    facts: bytes = b""
    skipped: dict[str, str] = {}


class _Envelope(Struct):
    version: int
    manifest: bytes = b""
    includes: bytes = b""
    defines: bytes = b""


class Stored:
    """A manifest as loaded. One that is absent, or from another version of xrefd, is empty."""

    def __init__(self, blob: bytes | None, stamp: Stamp) -> None:
        self.manifest, self._includes, self._defines = Manifest(stamp), Packed({}), Defines({})
        versions.fix()
        if blob and (envelope := wire.decode(blob, _Envelope)).version == versions.manifest():
            self.manifest = wire.decode(zstandard.decompress(envelope.manifest), Manifest)
            self._includes, self._defines = Packed(envelope.includes), Defines(envelope.defines)
        self.paths = sorted(paths_of(self.manifest.tree))

    def snapshot(self, services: Services, paths: Paths) -> Snapshot:
        """Every one of `self.paths` must have its number."""
        manifest = self.manifest
        places = None if paths.names == self.paths else [paths.ids[path] for path in self.paths]

        def column(kind: str, data: bytes) -> array[int]:
            values = array(kind, data)
            if places is None:
                return values
            spread = array(kind, bytes(values.itemsize * len(paths.names)))
            for place, value in zip(places, values, strict=True):
                spread[place] = value
            return spread

        codes = column("B", manifest.codes).tobytes()
        layout = Layout(paths, codes, self._includes, self._defines, manifest.surroundings)
        facts = column("I", manifest.facts)
        for language, version in manifest.extractors.items():
            for file in layout.files(language) if version != versions.extractor(language) else ():
                facts[file] = 0
        return Snapshot(
            services,
            manifest.stamp,
            manifest.tree,
            layout,
            column("q", manifest.digests),
            {paths.ids[path]: reason for path, reason in manifest.skipped.items()},
            Column(column("I", manifest.contents), layout.files()),
            Column(facts, layout.files() - layout.files(TEXT)),
        )


def pack(snapshot: Snapshot, hints: Hints) -> tuple[bytes, BitMap]:
    """The blob, and the ids that it uses. Work may go on meanwhile, so columns are read in reverse of how they fill."""
    layout, names = snapshot.layout, snapshot.layout.paths.names
    order = sorted(layout.files(), key=names.__getitem__)
    facts, contents, digests = (
        array(values.typecode, [values[file] for file in order])
        for values in (snapshot.facts.ids, snapshot.contents.ids, snapshot.digests)
    )
    manifest = Manifest(
        snapshot.stamp,
        {name: versions.extractor(name) for name in LANGUAGES if name != TEXT and layout.files(name)},
        snapshot.tree,
        layout.surroundings,
        hints,
        bytes([layout.codes[file] for file in order]),
        digests.tobytes(),
        contents.tobytes(),
        facts.tobytes(),
        {names[file]: reason for file, reason in snapshot.skipped.copy().items()},
    )
    packed = zstandard.compress(wire.encode(manifest), 1)
    envelope = _Envelope(versions.manifest(), packed, layout.includes.packed, layout.defines.packed)
    return wire.encode(envelope), BitMap(facts) | BitMap(contents)
