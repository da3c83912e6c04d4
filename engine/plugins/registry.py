"""Discovers node classes, migrations and bundled workflows through entry points."""

import pkgutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from cogloom.engine.errors import InputError
from cogloom.engine.migrations import (
    Migration,
    MigrationTable,
    NodeMigration,
    check_version,
    find_migration_chain,
    format_tag,
    parse_tag,
)
from cogloom.engine.node import Family, Node
from cogloom.engine.plugins.entry_points import is_built_in, load_entry_points
from cogloom.engine.port_types import SCALAR_TYPES, PortType, get_item_type
from cogloom.engine.utils.formatting import suggest_name
from cogloom.engine.values import Value


class Registry:
    """Node classes by family, the value types of their ports, and their migrations."""

    def __init__(self, families: Mapping[str, Iterable[type[Node]]]) -> None:
        self.families: dict[str, tuple[type[Node], ...]] = {}
        self.declarations: dict[str, Family] = {}
        self.nodes: dict[str, type[Node]] = {}
        self.types: dict[str, PortType] = dict(SCALAR_TYPES)
        self.plugins: dict[str, tuple[str, str]] = {}
        """The package name and version of each node that a plug-in provides."""
        self.migrations = MigrationTable()
        for family, classes in families.items():
            self.add_family(family, tuple(classes))

    def add_family(
        self, family: str, classes: tuple[type[Node], ...], migrations: Sequence[Migration] = ()
    ) -> None:
        """Register all of `classes` or, if one is invalid, none."""
        port_types = []
        for node_class in classes:
            if other := self.nodes.get(node_class.__name__):
                raise ValueError(f"{other.__module__} already defines {other.__name__}")
            node_class.get_setting_types()
            for ports in (node_class.Inputs, node_class.Outputs):
                port_types += [get_item_type(port.type) for port in ports.get_ports().values()]
        self.migrations.add_migrations(migrations)
        self.families[family] = self.families.get(family, ()) + classes
        self.nodes |= {node_class.__name__: node_class for node_class in classes}
        for port_type in port_types:
            if isinstance(port_type, type) and issubclass(port_type, Value):
                self.types.setdefault(port_type.__name__, port_type)

    def get_family(self, name: str) -> Family:
        """Return a family's `FAMILY`. Without one, its title is the entry point's `name`."""
        return self.declarations.get(name, Family(name))

    def get_node_class(self, name: str) -> type[Node]:
        if name not in self.nodes:
            raise InputError(f'no node type "{name}" is installed.', suggest_name(name, self.nodes))
        return self.nodes[name]

    def resolve_type_tag(self, tag: str) -> type[Node]:
        """Return the class for `Name@version`, which must be the installed version."""
        name, version = parse_tag(tag)
        node_class = self.get_node_class(name)
        check_version(name, version, node_class.version)
        return node_class

    def get_plugin_versions(self, node_names: Iterable[str]) -> dict[str, str]:
        return dict(sorted(self.plugins[name] for name in self.plugins.keys() & node_names))


def find_node_classes(module: ModuleType) -> Iterator[type[Node]]:
    """Yield the nodes that `module` defines and, for a package, those of its `*nodes` modules."""
    submodules = pkgutil.iter_modules(getattr(module, "__path__", []))
    names = [info.name for info in submodules if info.ispkg or info.name.endswith("nodes")]
    for name in sorted(names, key=lambda name: name != "nodes"):
        yield from find_node_classes(import_module(f"{module.__name__}.{name}"))
    for item in vars(module).values():
        is_defined_here = isinstance(item, type) and item.__module__ == module.__name__
        if is_defined_here and issubclass(item, Node) and not item.__name__.startswith("_"):
            yield item


def _find_migrations(module: ModuleType) -> Sequence[Migration]:
    """Return `MIGRATIONS` of a package's submodule `migrations`, or else of the module itself."""
    if hasattr(module, "__path__") and find_spec(f"{module.__name__}.migrations"):
        module = import_module(f"{module.__name__}.migrations")
    return getattr(module, "MIGRATIONS", ())


def _check_migrations(node_class: type[Node], migrations: Sequence[Migration]) -> None:
    targets = {m.target for m in migrations if isinstance(m, NodeMigration)}
    for version in range(1, node_class.version):
        if (node_class.__name__, version + 1) not in targets:
            tag = node_class.get_type_tag()
            raise ValueError(f"{tag} has no NodeMigration with from_version={version}")


@cache
def load_registry() -> Registry:
    registry = Registry({})

    def add_family(point: EntryPoint) -> None:
        module = point.load()
        classes, migrations = tuple(find_node_classes(module)), _find_migrations(module)
        package = None if is_built_in(point) else point.dist
        for node_class in classes:
            _check_migrations(node_class, migrations)
            if package:
                # Built-in models are built lazily, but a plug-in's errors must surface on loading.
                node_class.model_rebuild()
        registry.add_family(point.name, classes, migrations)
        if declaration := getattr(module, "FAMILY", None):
            registry.declarations.setdefault(point.name, declaration)
        if package:
            registry.plugins |= {cls.__name__: (package.name, package.version) for cls in classes}

    def add_workflow_migrations(point: EntryPoint) -> None:
        registry.migrations.add_migrations(_find_migrations(point.load()))

    load_entry_points("cogloom.nodes", add_family)
    load_entry_points("cogloom.workflows", add_workflow_migrations)
    return registry


@cache
def _find_bundled_files(pattern: str) -> Mapping[str, Path]:
    paths: dict[str, Path] = {}

    def add_package(point: EntryPoint) -> None:
        for path in sorted(Path(point.load().__file__).parent.glob(pattern)):
            paths.setdefault(path.stem, path)

    load_entry_points("cogloom.workflows", add_package)
    return paths


def find_bundled_workflows() -> Mapping[str, Path]:
    return _find_bundled_files("*.json")


def find_bundled_meta_nodes() -> Mapping[str, Path]:
    return _find_bundled_files("meta/*.json")


def format_meta_node_tag(name: str) -> str:
    """Return the `use` value that names the current version of the bundled meta-node `name`."""
    chain = find_migration_chain(load_registry().migrations.meta_nodes, name, 1)
    return format_tag(*chain[-1].target) if chain else name
