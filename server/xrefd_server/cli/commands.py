"""The commands and their options. docs/commands.md describes each; `actions` does the work."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from xrefd_server.cli.actions import Question

F = TypeVar("F", bound=Callable[..., Any])

FOUND, NOTHING, TROUBLE = 0, 1, 2

root_option = click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The workspace. By default the nearest folder upward with .git or .xrefd.toml, else the current one.",
)


def listing_options(command: F) -> F:
    options = [
        click.option("--path", "paths", multiple=True, metavar="PATTERN", help="Only paths with this part or glob."),
        click.option("--exclude", multiple=True, metavar="PATTERN", help="Leave out paths with this part or glob."),
        click.option("--lang", "languages", multiple=True, metavar="NAME", help="Only files in this language."),
        click.option("--vimgrep", is_flag=True, help="Print PATH:LINE:COL:TEXT."),
        click.option("--json", "json_lines", is_flag=True, help="Print one JSON object for each result."),
        root_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _question(shared: dict[str, Any]) -> Question:
    from xrefd_server.cli.actions import Question

    if shared.get("vimgrep") and shared.get("json_lines"):
        raise click.UsageError("--vimgrep and --json cannot be used together")
    return Question(**shared | {"root": shared["root"] or click.get_current_context().find_root().params["root"]})


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="xrefd", message="%(prog)s %(version)s", help="Print the version.")
@root_option
@click.pass_context
def xrefd(context: click.Context, root: Path | None) -> int:
    """Exact references, definitions and symbols for huge codebases, with no build."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())
    return TROUBLE


@xrefd.command()
@click.option("--stdio", is_flag=True, expose_value=False, help="Accepted because editors pass it; always so.")
def serve() -> None:
    """Run the language server on standard input and output."""
    from xrefd_server.lsp import launch

    launch.serve()


@xrefd.command()
@click.option("--rebuild", is_flag=True, help="Discard this workspace's facts first.")
@root_option
def index(rebuild: bool, **shared: Any) -> int:
    """Build or update the whole index."""
    return _question(shared).index(rebuild=rebuild)


@xrefd.command()
@click.option("--json", "json_lines", is_flag=True, help="Print one JSON object.")
@root_option
def status(**shared: Any) -> int:
    """Show how fresh and how large the index is, and each skipped file."""
    return _question(shared).status()


@xrefd.command()
@click.option("--all", "everything", is_flag=True, help="Remove the indexes of all workspaces.")
@root_option
def clean(everything: bool, **shared: Any) -> int:
    """Remove this workspace's index, and whatever no other needs."""
    return _question(shared).clean(everything=everything)


@xrefd.command()
@click.argument("target")
@click.option("--writes", is_flag=True, help="Only the places that assign to it.")
@click.option("--calls", is_flag=True, help="Only the places that call it.")
@listing_options
def refs(target: str, writes: bool, calls: bool, **shared: Any) -> int:
    """List the references of TARGET: PATH:LINE:COL, or a name such as Cache::Size."""
    return _question(shared).references(target, writes=writes, calls=calls)


@xrefd.command("def")
@click.argument("target")
@click.option("--declaration", is_flag=True, help="Give the declarations rather than the definition.")
@listing_options
def definition(target: str, declaration: bool, **shared: Any) -> int:
    """Show where TARGET is defined: PATH:LINE:COL, or a name such as Cache::Size."""
    return _question(shared).definitions(target, defining=not declaration)


@xrefd.command()
@click.argument("query")
@click.option("--limit", type=click.IntRange(min=1), default=100, help="At most this many inexact matches (100).")
@listing_options
def symbols(query: str, limit: int, **shared: Any) -> int:
    """Find declarations by a rough name, such as dnn::BatchDesc."""
    return _question(shared).symbols(query, limit)


@xrefd.command()
@click.argument("query", nargs=-1)
@click.option("-e", "--regex", "patterns", multiple=True, metavar="PATTERN", help="Search for a regular expression.")
@click.option("--not", "unwanted", multiple=True, metavar="TERM", help="Leave out the files that hold this.")
@click.option("--defs", "only", flag_value="definitions", help="Only definitions and declarations.")
@click.option("--refs", "only", flag_value="references", help="Only uses in code.")
@click.option(
    "-i/-s",
    "--ignore-case/--case-sensitive",
    default=None,
    help="By default a term ignores case if it has no capital letter.",
)
@click.option("--all", "unfolded", is_flag=True, help="Show every line of a file that has many.")
@listing_options
def search(
    query: tuple[str, ...],
    patterns: tuple[str, ...],
    unwanted: tuple[str, ...],
    only: str | None,
    ignore_case: bool | None,
    unfolded: bool,
    **shared: Any,
) -> int:
    """List every line that holds a word, in any text file, comments and strings included.

    QUERY has words, "phrases", wild*cards, /patterns/, -exclusions, def:NAME, ref:NAME, path:PART and lang:NAME.
    """
    return _question(shared).search(query, patterns, unwanted, only=only, ignore_case=ignore_case, fold=not unfolded)


@xrefd.command()
@click.argument("place", metavar="PATH:LINE:COL")
@root_option
def explain(place: str, **shared: Any) -> int:
    """Show how the name at a place was bound. Attach this to a bug report."""
    return _question(shared).explain(place)
