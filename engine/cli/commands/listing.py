"""`cogloom nodes` and `cogloom workflows`."""

from argparse import Namespace
from collections.abc import Mapping

from rich import box
from rich.console import Console
from rich.markdown import Markdown
from rich.table import Table

from cogloom.engine.console import reference
from cogloom.engine.errors import InputError
from cogloom.engine.model.workflow_file import find_workflow_file
from cogloom.engine.plugins import registry
from cogloom.engine.plugins.descriptions import get_summary
from cogloom.engine.storage.loader import open_workflow


def _print_sections(sections: Mapping[str, Mapping[str, str]], hint: str) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_header=False, show_edge=False, pad_edge=False)
    table.add_column(no_wrap=True)
    for heading, entries in sections.items():
        table.add_row(heading, style="bold")
        for name, description in entries.items():
            table.add_row(f"  {name}", description)
    Console(markup=False, highlight=False).print(table, "", hint, sep="\n")


def print_nodes(arguments: Namespace) -> None:
    node_registry = registry.load_registry()
    if arguments.name:
        node_class = node_registry.get_node_class(arguments.name.partition("@")[0])
        text = reference.describe_node(node_class, as_table=arguments.markdown)
        print(text) if arguments.markdown else Console().print(Markdown(text))
    elif arguments.markdown:
        print(reference.format_node_reference(node_registry))
    else:
        sections = {
            title: {c.__name__: "(internal) " * c.internal + get_summary(c) for c in classes}
            for title, classes in reference.group_nodes_by_title(node_registry).items()
        }
        _print_sections(sections, "For ports and settings: cogloom nodes NAME")


def print_workflows(arguments: Namespace) -> None:
    workflows, meta_nodes = registry.find_bundled_workflows(), registry.find_bundled_meta_nodes()
    if arguments.name:
        path = find_workflow_file(arguments.name, {**meta_nodes, **workflows})
        source = open_workflow(path)
        if arguments.json:
            print(path.read_text(encoding="utf-8"), end="")
        else:
            Console().print(Markdown(reference.describe_workflow(source)))
    elif arguments.json:
        raise InputError("--json requires NAME.", "For example: cogloom workflows cognet --json")
    else:
        sections = {
            heading: {name: open_workflow(path).workflow.title for name, path in paths.items()}
            for heading, paths in (("workflows", workflows), ("meta-nodes", meta_nodes))
        }
        _print_sections(sections, "For parameters: cogloom workflows NAME")
