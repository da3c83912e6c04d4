"""Reading of pathways from any mixture of files and zip archives."""

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.formats.archives import (
    ZIP_MAGIC,
    check_size,
    decompress,
    get_size_limit,
    open_zip,
)
from cogloom.nodes.formats.pathways.diagram import SymbolLookup, parse_xml
from cogloom.nodes.formats.pathways.edge_table import read_edge_table
from cogloom.nodes.formats.pathways.gpml import read_gpml
from cogloom.nodes.formats.pathways.kgml import read_kgml
from cogloom.nodes.formats.pathways.sbml import ASSOCIATION_ROW, Associations, read_sbml
from cogloom.nodes.genes.pathways import Pathway, SignedPathways

_XML_SUFFIXES = (".xml", ".kgml", ".gpml", ".sbml")
_TABLE_SUFFIXES = (".tsv", ".csv", ".tab", ".txt")
_HEAD_BYTES = 2**13


def read_pathways(
    files: Mapping[str, bytes],
    get_symbol: SymbolLookup | None = None,
    *,
    organism: str = "HUMAN",
    reporter: Reporter = LOG_REPORTER,
) -> SignedPathways:
    """Parse `files`, a mapping of name to content. `organism` filters PANTHER's associations."""
    contents = [pair for name in sorted(files) for pair in _extract_files(name, files[name])]
    associations, sources, ignored = Associations(), [], []
    for name, content in contents:
        suffix, head = _strip_gz_suffix(name).suffix.lower(), content[:_HEAD_BYTES]
        is_prose = suffix == ".txt" and b"target" not in head.lower().replace(b"\0", b"")
        if suffix not in _XML_SUFFIXES and ASSOCIATION_ROW.search(head):
            associations.add_rows(content, organism)
        elif len(contents) == 1 or (suffix in _XML_SUFFIXES + _TABLE_SUFFIXES and not is_prose):
            sources.append((name, content))
        else:
            ignored.append(name)
    if ignored:
        reporter.note(f"ignored files that hold no pathways: {format_list(ignored)}")

    by_id: dict[str, tuple[Pathway, str]] = {}
    for index, (name, content) in enumerate(sources):
        reporter.progress(index / len(sources))
        for pathway in _read_file(name, content, associations, get_symbol, reporter):
            existing, existing_file = by_id.setdefault(pathway.id, (pathway, name))
            if existing != pathway:
                cause = (
                    f'{existing_file} and {name} differ, but both define pathway "{pathway.id}".'
                )
                raise InputError(cause, "Keep only one of them.")
    if not by_id:
        raise InputError(
            f"there are no pathways in {format_list(files, 3) or 'the directory'}.",
            "Provide an edge table, KGML, GPML or PANTHER SBML; subdirectories are not read.",
        )
    pathways = [by_id[key][0] for key in sorted(by_id)]
    edge_summary = format_count(sum(len(pathway.edges) for pathway in pathways), "edge")
    reporter.note(f"{format_count(len(pathways), 'pathway')} with {edge_summary}.")
    return SignedPathways(pathways)


def _strip_gz_suffix(name: str) -> PurePosixPath:
    path = PurePosixPath(name)
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _extract_files(name: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    if not content.startswith(ZIP_MAGIC):
        yield name, decompress(content, name)
        return
    with open_zip(content, name) as archive:
        total_size = sum(member.file_size for member in archive.infolist())
        check_size(total_size, get_size_limit(len(content)), name)
        for member in sorted(archive.namelist()):
            if not member.endswith("/") and not PurePosixPath(member).name.startswith("."):
                yield f"{name}/{member}", archive.read(member)


def _read_file(
    name: str,
    content: bytes,
    associations: Associations,
    get_symbol: SymbolLookup | None,
    reporter: Reporter,
) -> list[Pathway]:
    path, head = _strip_gz_suffix(name), content[:_HEAD_BYTES].lstrip()
    if path.suffix.lower() in (".gmt", ".sif"):
        remedy = "Provide an edge table, KGML, GPML or SBML, or a name such as wikipathways."
        raise InputError(f"{name} has no pathways with activations and inhibitions.", remedy)
    if path.suffix.lower() not in _XML_SUFFIXES and not head.startswith(b"<"):
        return read_edge_table(content, str(path), get_symbol, reporter=reporter)
    root = parse_xml(content, name)
    if root.tag == "pathway":
        return [read_kgml(root, path.stem, get_symbol)]
    if root.tag == "Pathway":
        return [read_gpml(root, path.stem, get_symbol)]
    if root.tag != "sbml":
        cause = f"{name} begins with <{root.tag:.40}>, so it is not KGML, GPML or SBML."
        raise InputError(cause, "Check that it is the right file.")
    if not associations.proteins:
        problem = "has no rows for `organism`" if associations.pathways else "is missing"
        raise InputError(
            f"{name} is SBML, which names no genes, and its association table {problem}.",
            "Put PANTHER's SequenceAssociationPathway file in the same directory or archive, or "
            "set `associations`. Use the file's organism codes, such as HUMAN or MOUSE.",
        )
    return [read_sbml(root, path.stem, associations, get_symbol)]
