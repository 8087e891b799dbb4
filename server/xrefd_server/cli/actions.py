"""What each command does: it opens the workspace, asks one query and prints the answer."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import click
import msgspec

from xrefd_indexer.languages.base import Index
from xrefd_indexer.model import Binding, Role
from xrefd_indexer.queries import QueryError
from xrefd_indexer.queries.cursor import Cursor
from xrefd_indexer.queries.explain import explain
from xrefd_indexer.queries.filters import FileFilter
from xrefd_indexer.queries.names import qualified_name, symbols_meant, symbols_named
from xrefd_indexer.queries.navigation import definition, destinations
from xrefd_indexer.queries.references import references, references_by_symbol
from xrefd_indexer.queries.rows import Row, annotated, destination_rows, reference_rows
from xrefd_indexer.queries.search import search
from xrefd_indexer.queries.symbols import find_symbols
from xrefd_indexer.queries.terms import Only, Search, Term, is_plain
from xrefd_indexer.workspace import Progress, State, Workspace, XrefdError, clean, find_root
from xrefd_server.cli import output
from xrefd_server.cli.commands import FOUND, NOTHING
from xrefd_server.cli.targets import cursor_at, cursor_or_name
from xrefd_server.cli.terminal import counted, printable, size

_BAR_STEPS = 1000


class Question:
    """The options that commands share, and a method for each command. Each returns the exit status."""

    def __init__(
        self,
        root: Path | None,
        paths: tuple[str, ...] = (),
        exclude: tuple[str, ...] = (),
        languages: tuple[str, ...] = (),
        vimgrep: bool = False,
        json_lines: bool = False,
    ) -> None:
        self._root = Path(os.path.abspath(root)) if root else find_root(Path.cwd())
        self._files = FileFilter(paths, exclude, languages)
        self._vimgrep = vimgrep
        self._json = json_lines
        self._colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")

    def index(self, *, rebuild: bool) -> int:
        with self._workspace() as workspace:
            if rebuild:
                workspace.rebuild()
            _index_with_bar(workspace)
            status = workspace.status()
        skipped = f"; `xrefd status` names {counted(len(status.skipped), 'skipped file')}" if status.skipped else ""
        _print([f"Indexed {counted(sum(status.files.values()), 'file')} in {printable(str(self._root))}{skipped}"])
        return FOUND

    def status(self) -> int:
        with self._workspace() as workspace:
            status = workspace.status()
        if self._json:
            _print([json.dumps(msgspec.to_builtins(status, enc_hook=str))])
            return FOUND
        languages = ", ".join(f"{count:,} {language}" for language, count in status.files.items() if count)
        lines = [
            f"Root:     {status.root}",
            f"Files:    {sum(status.files.values()):,}" + (f" ({languages})" if languages else ""),
            f"Facts:    {status.with_facts:,} current",
            f"Changed:  {counted(status.changed, 'file')} since the last index",
            f"Size:     {size(status.size)} in {status.cache}",
            f"Skipped:  {counted(len(status.skipped), 'file')}",
            *(f"  {skipped.path}: {skipped.reason}" for skipped in status.skipped),
        ]
        _print(map(printable, lines))
        return FOUND

    def clean(self, *, everything: bool) -> int:
        with _plain_errors():
            _print([f"Freed {size(clean(None if everything else self._root))}"])
        return FOUND

    def references(self, target: str, *, writes: bool, calls: bool) -> int:
        roles = [Role.WRITE] * writes + [Role.CALL] * calls

        def rows(index: Index) -> Iterator[Row]:
            asked, within = cursor_or_name(index, self._root, target), self._files.apply(index)
            if isinstance(asked, Cursor):
                symbol = next(iter(asked.meaning.symbols), None)
                yield from reference_rows(references(asked, within), symbol, prose=asked.in_prose)
            else:
                for symbol, found in references_by_symbol(index, asked, within).items():
                    yield from reference_rows(found, symbol)

        return self._list(lambda index: annotated(index, (r for r in rows(index) if not roles or r.role in roles)))

    def definitions(self, target: str, *, defining: bool) -> int:
        def rows(index: Index) -> list[Row]:
            asked, within = cursor_or_name(index, self._root, target), self._files.apply(index)
            if isinstance(asked, Cursor):
                found = definition(asked, defining=defining)
            else:
                symbols = symbols_named(index, asked) or symbols_meant(index, asked)
                found = destinations(index, Binding(tuple(symbols)), defining=defining)
            return annotated(index, destination_rows(place for place in found if place.file in within))

        return self._list(rows)

    def symbols(self, query: str, limit: int) -> int:
        def ask(state: State) -> tuple[list[output.Hit], list[str], bool]:
            matches = find_symbols(state, query, limit, self._files.apply(state))
            rows, names = [], []
            for match in matches.found:
                found = match.declaration
                role = Role.DEFINITION if found.defines else Role.DECLARATION
                rows.append(Row(match.file, found.offset, role=role, kind=found.kind, container=found.container))
                names.append(qualified_name(state.language(match.file), found.container, found.name))
            return output.hits(state, rows), names, matches.complete

        with self._workspace() as workspace:
            _index_with_bar(workspace)
            hits, names, complete = workspace.run(ask)
        status = self._show(hits, output.Listing(colour=self._colour).ranked(hits, names))
        if not complete:
            click.echo("xrefd: there are more matches; --limit shows them", err=True)
        return status

    def search(
        self,
        arguments: tuple[str, ...],
        patterns: tuple[str, ...],
        unwanted: tuple[str, ...],
        *,
        only: str | None,
        ignore_case: bool | None,
        fold: bool,
    ) -> int:
        query = Search(files=self._files, only=Only(only) if only else None, ignore_case=ignore_case)
        with _plain_errors():
            for argument in arguments:
                if is_plain(argument):  # so the shell's quotes make a phrase
                    query.wanted.append(Term(argument, wild=True, ignore_case=ignore_case))
                else:
                    query.add(argument)
            query.wanted += [Term(pattern, regex=True, ignore_case=ignore_case) for pattern in patterns]
            query.unwanted += [Term(text, wild=True, ignore_case=ignore_case) for text in unwanted]
        return self._list(lambda state: search(state, query), fold=fold)

    def explain(self, place: str) -> int:
        def ask(index: Index) -> tuple[list[str], bool]:
            cursor = cursor_at(index, self._root, place)
            return list(explain(cursor)), bool(cursor.occurrences)

        with self._workspace() as workspace:
            lines, is_name = workspace.run(ask)
        _print(map(printable, lines))
        return FOUND if is_name else NOTHING

    @contextmanager
    def _workspace(self) -> Iterator[Workspace]:
        with _plain_errors(), Workspace(self._root) as workspace:
            yield workspace

    def _list(self, rows: Callable[[State], list[Row]], *, fold: bool = False) -> int:
        with self._workspace() as workspace:
            hits = workspace.run(lambda state: output.hits(state, rows(state)))
            return self._show(hits, output.Listing(colour=self._colour, fold=fold).by_folder(hits))

    def _show(self, hits: list[output.Hit], listing: Iterable[str]) -> int:
        _print(
            output.as_json(hits) if self._json else output.as_vimgrep(hits, self._root) if self._vimgrep else listing
        )
        return FOUND if hits else NOTHING


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (QueryError, XrefdError) as error:
        raise click.ClickException(str(error)) from None


def _print(lines: Iterable[str]) -> None:
    with suppress(BrokenPipeError):  # the reader, such as `head`, has all it wants
        sys.stdout.writelines(f"{line}\n" for line in lines)
        sys.stdout.flush()


def _index_with_bar(workspace: Workspace) -> None:
    """The bar shows on a terminal only, and only once there is something to do."""
    with ExitStack() as stack:
        bar = None

        def advance(progress: Progress) -> None:
            nonlocal bar
            if bar is None and not progress.finished and sys.stderr.isatty():
                bar = stack.enter_context(click.progressbar(length=_BAR_STEPS, label="Indexing", file=sys.stderr))
            if bar is not None:
                reached = _BAR_STEPS if progress.finished else _BAR_STEPS * progress.done // max(progress.total, 1)
                bar.update(max(reached - bar.pos, 0))

        workspace.index_all(advance)
