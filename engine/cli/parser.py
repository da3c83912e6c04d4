"""The argument parser. Commands are imported when they run, so that `--help` starts quickly."""

import os
from argparse import Action, ArgumentParser, ArgumentTypeError
from collections.abc import Mapping
from importlib.metadata import EntryPoint, version
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from cogloom.engine.cli.options import add_set_option
from cogloom.engine.plugins.entry_points import load_entry_points

_MAX_WORKERS = 1024
# By command name: its function in `commands`, and its help text.
_COMMANDS = {
    "run": ("run:run_workflow", "run a workflow"),
    "check": ("check:check_workflow", "report every error in a workflow without running it"),
    "pack": ("sharing:pack_workflow", "export a workflow and its dependencies as a bundle"),
    "verify": ("sharing:verify_directory", "recompute results and report any differences"),
    "runs": ("runs:manage_runs", "list, compare or remove the results of earlier runs"),
    "cache": ("cache:manage_cache", "show the size of the cache, or clear it"),
    "schema": ("sharing:print_schema", "print the JSON Schema of workflow files"),
    "nodes": ("listing:print_nodes", "list the node types, or describe one"),
    "workflows": ("listing:print_workflows", "list the bundled workflows, or describe one"),
}


def _parse_worker_count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= _MAX_WORKERS:
        raise ArgumentTypeError(f'"{text}" is not an integer from 1 to {_MAX_WORKERS}')
    return int(text)


def _parse_path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 - pathlib raises for an unknown user


class _VersionAction(Action):
    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> None:
        print(f"cogloom {version('cogloom')}")
        parser.exit()


def create_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="cogloom",
        description="Find the pathways and genes that discriminate between two classes of samples.",
        epilog="Start with: cogloom run demo",
    )
    parser.add_argument("--version", action=_VersionAction, nargs=0, help="show the version")
    subparsers = parser.add_subparsers(metavar="COMMAND")

    def add_command(name: str, function: str, help_text: str) -> ArgumentParser:
        command = subparsers.add_parser(name, help=help_text, description=help_text)
        qualified_name = f"cogloom.engine.cli.commands.{function}"
        command.set_defaults(handler=lambda arguments: resolve_name(qualified_name)(arguments))
        return command

    def add_plugin_command(entry_point: EntryPoint) -> None:
        module = entry_point.load()
        command = subparsers.add_parser(entry_point.name, help=module.HELP, description=module.HELP)
        command.set_defaults(handler=module.run)
        module.configure(command)

    _add_arguments({name: add_command(name, *entry) for name, entry in _COMMANDS.items()})
    load_entry_points("cogloom.commands", add_plugin_command)
    return parser


def _add_arguments(commands: Mapping[str, ArgumentParser]) -> None:
    def add(command_names: str, *flags: str, help: str, **options: Any) -> None:
        for name in command_names.split():
            commands[name].add_argument(*flags, help=help, **options)

    directory = {"type": _parse_path, "metavar": "DIR"}
    workflow_help = "a workflow file, a bundled name, a .cogloom bundle or a run.json"
    add("run check pack", "workflow", metavar="WORKFLOW", help=workflow_help)
    add("verify", "directory", **directory, help="an output directory that contains a run.json")
    for name in ("run", "check", "pack", "verify"):
        add_set_option(commands[name], "set a parameter, or a node's setting as NODE_PATH.SETTING")
    paths = {"type": _parse_path, "action": "append", "default": [], "metavar": "PATH"}
    allow_help = "allow reading this path outside the workflow's directory"
    add("run check pack verify", "--allow", **paths, help=allow_help)
    changed_help = "use current reference data where a pinned release is no longer available"
    add("run", "--accept-changed-references", action="store_true", help=changed_help)
    add("run", "--out", **directory, help="the output directory (default: results/WORKFLOW)")
    add("run", "--seed", type=int, metavar="N", help="the random seed (default: the workflow's)")
    add("runs", "action", choices=["list", "diff", "remove"], help="what to do with the runs")
    runs_help = "output directories, or earlier runs in their history (default for list: results)"
    add("runs", "directories", nargs="*", **directory, help=runs_help)
    add("cache", "action", choices=["info", "clear"], help="show the size, or delete the content")
    add("run cache", "--cache", **directory, help="the cache directory (default: the user cache)")
    add("run", "--cluster", metavar="local|ADDRESS", help="run on a local or remote Dask cluster")
    workers_help = "the number of concurrent tasks (default: one per core)"
    add("run verify", "--workers", type=_parse_worker_count, metavar="N", help=workers_help)
    add("run verify", "--trust-scripts", action="store_true", help="allow Script nodes to run")
    bundle = {"type": _parse_path, "required": True, "metavar": "FILE.cogloom"}
    add("pack", "-o", "--output", **bundle, help="the bundle to write")
    add("pack", "--with-data", action="store_true", help="include the input files")
    add("nodes workflows", "name", nargs="?", metavar="NAME", help="the one to describe")
    add("nodes", "--markdown", action="store_true", help="print the reference as Markdown")
    add("workflows", "--json", action="store_true", help="print the workflow file")
