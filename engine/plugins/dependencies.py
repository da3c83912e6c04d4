"""Finds the source files, data files and library versions that a class depends on.

Imports are followed transitively, including those inside functions, and nothing is executed. They
are matched as text, since parsing would add a quarter to a cached rerun. A false match, such as in
a docstring, can only add a dependency.
"""

import pkgutil
import platform
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, resolve_name
from pathlib import Path

from cogloom.engine.node import Node
from cogloom.engine.plugins.distributions import find_distribution_name, get_required_versions
from cogloom.engine.utils.hashing import compute_sha256

_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*(?:from ([\w.]+)[ \t]+)?import[ \t]+(\((?:[^)#]|#.*)*+\)|[\w., \t*]+)",
    re.MULTILINE,
)
_DYNAMIC_IMPORT = re.compile(r"""import_module\(\s*f?["']([\w.]+)""")
_CLASS = re.compile(r"^class (\w+).*\n(?:[ \t)].*\n|\n)*", re.MULTILINE)
_FROM_IMPORT = re.compile(r"^from [\w.]+ import (\([\w\s,]+\)|[\w, ]+)\n", re.MULTILINE)
_DOCSTRING = re.compile(r'(?<=:\n) +""".*?"""', re.DOTALL)
_WORD = re.compile(r"\w+")
_VIEWS_METHOD = re.compile(r"^    def views\(self\).*\n(?: {8}.*\n|\n)*", re.MULTILINE)
_QUOTED_PATH = re.compile(r"""["']([\w-][\w./-]*)["']""")
_COMMENT = re.compile(r"#.*")


@dataclass(frozen=True)
class Dependencies:
    files: dict[str, str]
    """The digests of modules by name, and of their data files by `MODULE:FILE`."""
    versions: dict[str, str]
    """The versions of Python and of the installed distributions."""

    def compute_digest(self) -> str:
        return compute_sha256(ascii(sorted((self.files | self.versions).items())).encode())


@dataclass(frozen=True)
class _Module:
    files: dict[str, str]
    imports: frozenset[str]


@cache
def compute_class_digest(cls: type) -> str:
    return find_class_dependencies(cls).compute_digest()


@cache
def compute_script_digest(code: str) -> str:
    """Hash what the source text `code` imports."""
    return _collect_dependencies([_Module({}, _find_imports(code, ""))], "").compute_digest()


def find_class_dependencies(cls: type) -> Dependencies:
    """Return what `cls` depends on. Other node classes in its module count only if it uses them."""
    module = sys.modules[cls.__module__]
    spec = getattr(module, "__spec__", None)
    spec = spec or ModuleSpec(cls.__module__, None, origin=getattr(module, "__file__", None))
    other_nodes = {
        name
        for name, item in vars(module).items()
        if isinstance(item, type) and issubclass(item, Node) and name != cls.__name__
    }
    source = _remove_unused_classes(_read_source(spec), other_nodes)
    return _collect_dependencies([_scan_source(spec, source)], cls.__module__)


def _remove_unused_classes(source: str, names: set[str]) -> str:
    """Remove the classes in `names` that the rest does not mention, with their own imports."""
    unused = {match[1]: match[0] for match in _CLASS.finditer(source) if match[1] in names}
    pending = [_CLASS.sub(lambda match: "" if match[1] in names else match[0], source)]
    while pending:
        words = set(_WORD.findall(_DOCSTRING.sub("", pending.pop())))
        pending += [unused.pop(name) for name in words & unused.keys()]
    source = _CLASS.sub(lambda match: "" if match[1] in unused else match[0], source).rstrip()
    removed_words = set(_WORD.findall("".join(unused.values())))
    unused_words = removed_words - set(_WORD.findall(_FROM_IMPORT.sub("", source)))
    return _FROM_IMPORT.sub(
        lambda match: "" if unused_words.issuperset(_WORD.findall(match[1])) else match[0], source
    )


def _collect_dependencies(pending: list[_Module], root_name: str) -> Dependencies:
    files: dict[str, str] = {}
    versions = {"python": platform.python_version()}
    own_distribution = _get_distribution_name(root_name.partition(".")[0])
    visited = {root_name}
    while pending:
        module = pending.pop()
        files |= module.files
        for name in module.imports - visited:
            visited.add(name)
            distribution = _get_distribution_name(name.partition(".")[0])
            if distribution:
                versions |= get_required_versions(distribution)
            if distribution in (None, own_distribution):
                pending.append(_scan_module(name))
    return Dependencies(files, versions | get_required_versions(own_distribution))


@cache
def _get_distribution_name(package: str) -> str | None:
    """Return None for code that is identified by its source: Cogloom, and editable installs."""
    spec = None if package == "cogloom" else _find_module(package)
    paths = spec and (spec.submodule_search_locations or [spec.origin or ""])
    path = next(iter(paths or ()), None)
    return find_distribution_name(Path(path)) if path else None


@cache
def _find_module(name: str) -> ModuleSpec | None:
    """Locate a module without importing its parent packages, which `find_spec` would."""
    parent_name = name.rpartition(".")[0]
    parent = _find_module(parent_name) if parent_name else None
    if parent and (parent.origin or parent.parent != parent_name or "." in parent_name):
        finders = map(pkgutil.get_importer, parent.submodule_search_locations or ())
        return next(filter(None, (finder.find_spec(name) for finder in finders if finder)), None)
    # Importing a top-level namespace package executes nothing.
    with suppress(ImportError, ValueError):
        return find_spec(name) if name and (parent or not parent_name) else None
    return None


@cache
def _scan_module(name: str) -> _Module:
    spec = _find_module(name)
    return _scan_source(spec, _read_source(spec)) if spec else _Module({}, frozenset())


def _read_source(spec: ModuleSpec) -> str:
    """Line endings are translated, so a CRLF checkout has the same digest."""
    with suppress(OSError):
        return Path(spec.origin or "").read_text("utf-8", "backslashreplace")
    return ""


def _scan_source(spec: ModuleSpec, source: str) -> _Module:
    # `Value.views` only displays a value, and would make a search depend on the plotting code.
    source = _VIEWS_METHOD.sub("", source) if "cogloom.engine.views" in source else source
    files = {spec.name: compute_sha256(source.encode())}
    if spec.origin and (directory := Path(spec.origin).parent).is_absolute():
        for file in _iter_data_files(source, directory):
            content = file.read_bytes().replace(b"\r\n", b"\n")
            files[f"{spec.name}:{file.relative_to(directory).as_posix()}"] = compute_sha256(content)
    package = spec.parent or ""
    return _Module(files, _find_imports(source, package) | _list_packages(package))


def _iter_data_files(source: str, directory: Path) -> Iterator[Path]:
    """Yield the files beside a module that its string literals name, or whose directory they do."""
    if not (entries := _list_data_entries(directory)):
        return
    for name in set(_QUOTED_PATH.findall(source)):
        if name.partition("/")[0] not in entries:
            continue
        if (path := directory / name).is_file():
            yield path
        elif "__file__" in source or "resources" in source:
            yield from (f for f in path.rglob("*") if f.is_file() and f.suffix != ".pyc")


@cache
def _list_data_entries(directory: Path) -> set[str]:
    with suppress(OSError):
        paths = (path for path in directory.iterdir() if path.suffix != ".py")
        return {path.name for path in paths if not (path / "__init__.py").exists()} - {
            "__pycache__"
        }
    return set()


def _find_imports(source: str, package: str) -> frozenset[str]:
    """Return the modules that `source` may import. `from a import b` gives `a` and `a.b`."""
    source = source.replace("\\\n", " ")
    names = _DYNAMIC_IMPORT.findall(source)
    for base, targets in _IMPORT.findall(source):
        items = [item.split()[0] for item in _split_targets(targets)]
        prefix = base if not base or base.endswith(".") else f"{base}."
        names += [prefix + item for item in items]
    modules: set[str] = set()
    for name in names:
        with suppress(ImportError):  # A relative import above the top-level package.
            modules |= _list_packages(resolve_name(name, package))
    return frozenset(m for m in modules if m.partition(".")[0] not in sys.stdlib_module_names)


def _split_targets(targets: str) -> Iterable[str]:
    return filter(str.strip, _COMMENT.sub("", targets).strip("()").split(","))


@cache
def _list_packages(name: str) -> frozenset[str]:
    """Return `name` and its parent packages."""
    name = name.rstrip(".")
    return _list_packages(name.rpartition(".")[0]) | {name} if name else frozenset()
