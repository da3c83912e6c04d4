"""Reads gene sets from GMT, from GMX, or from a table with a row for each pair of set and gene."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.formats.readers import open_text
from cogloom.nodes.formats.text_file import INCOMPLETE_LINE_REMEDY, Row, Rows, TextFile
from cogloom.nodes.genes.names import GeneNames, detect_id_type, get_gene_key, warn_about_dates
from cogloom.nodes.genes.nomenclature import drop_pathogen_genes
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.tables.columns import find_first_name
from cogloom.nodes.tables.number_syntax import is_number
from cogloom.nodes.tables.roles import GENE_ROLES, find_role_names

_MEMBER_COLUMNS = ("targetgenesymbol", "targetsymbol", "targetgene", "target", "member", "members")
_SET_IDS = ("mirna", "setid", "termid", "pathwayid", "goid", "term", "set", "geneset", "gsname")
_SET_TITLES = ("pathway", "group", "setname", "termname", "pathwayname", "tf", "source")
_SET_NAMES = (*_SET_TITLES, "name", "description")
_SET_LABEL = re.compile(r"(?i).*[ _].*|(go|path):.*|(hsa|mmu|map|wp)\d{3,}|(r|hsa|mmu)-.*")
_LIST_SEPARATOR = re.compile(r"\s*[,;|/]+\s*")
_WIKIPATHWAYS_LABEL = re.compile(r"(.+)%WikiPathways_\d+%(WP\d+)%.*")
_REACTOME_ID = re.compile(r"R-[A-Z]{3}-\d+")
_WEIGHTED_MEMBER = re.compile(r"([^,]*[^\d,][^,]*),-?\d+(?:\.\d*)?(?:[eE][+-]?\d+)?")
_MEMBER_SEPARATOR = re.compile(r"\s*[,;]\s*")
_GENE_NAME = re.compile(r"[^\s:/]{1,25}")
_GMX_FILE = re.compile(r"(?i)\.gmx(\.|$)")
_MAX_TITLE_ROWS, _SAMPLE_ROWS = 10, 200

type _SetsById = dict[str, tuple[str, list[str]]]
"""Each set's name and genes."""


def read_gmt(
    content: bytes,
    name: str,
    *,
    gene_names: GeneNames | None = None,
    reporter: Reporter = LOG_REPORTER,
) -> GeneSets:
    """Read gene sets, sorted by id and without duplicate members."""
    file = open_text(content, name, reporter=reporter)
    rows = file.split_ragged_rows()
    rows = rows[~rows.starts_with("#")]
    if _is_gmx(name, rows):
        reporter.note(f"{name} is GMX: each column is a set.")
        sets = _parse_gmt_rows(file, _transpose_rows(rows), reporter)
    elif (pairs := _parse_pair_table(file, rows)) is not None:
        sets = pairs
    else:
        sets = _parse_gmt_rows(file, list(rows), reporter)
    if not sets:
        remedy = "Each line of a GMT file is an id, a name, then genes, separated by tabs."
        raise InputError(f"{name} holds no gene sets.", remedy)
    sets = _drop_reactome_pathogens(sets)
    genes = sorted({gene for _, members in sets.values() for gene in members})
    warn_about_dates(genes, reporter)
    renames = gene_names.build_rename_map(genes) if gene_names else {}
    suffix = f"; {format_count(len(renames), 'name')} mapped" if gene_names else ""
    reporter.note(f"{name}: {format_count(len(sets), 'gene set')}{suffix}.")
    ids = sorted(sets)
    members = [_rename_members(sets[set_id][1], renames) for set_id in ids]
    return GeneSets(ids, [sets[set_id][0] for set_id in ids], members)


def _drop_reactome_pathogens(sets: _SetsById) -> _SetsById:
    """Leave a file alone if it has no symbol in upper case, since case then carries no meaning."""
    human = {key: entry for key, entry in sets.items() if key.startswith("R-HSA-")}
    if not any(gene.isupper() for _, members in human.values() for gene in members):
        return sets
    sets = sets | {key: (name, drop_pathogen_genes(genes)) for key, (name, genes) in human.items()}
    return {key: (name, genes) for key, (name, genes) in sets.items() if genes}


def serialize_gmt(sets: GeneSets) -> bytes:
    rows = zip(sets.ids, sets.names, sets.members, strict=True)
    return "".join("\t".join([key, name, *genes]) + "\n" for key, name, genes in rows).encode()


def _rename_members(genes: Iterable[str], renames: Mapping[str, str]) -> list[str]:
    """Apply `renames`, and keep the first spelling of each gene."""
    spellings: dict[str, str] = {}
    for gene in (renames.get(gene, gene) for gene in genes):
        spellings.setdefault(get_gene_key(gene), gene)
    return list(spellings.values())


def _is_placeholder(description: str) -> bool:
    return description.casefold() in ("", "na") or description.startswith("http")


def _is_gmx(name: str, rows: Rows) -> bool:
    """Return whether the sets are columns: the second row then holds descriptions, not genes."""
    if len(rows) < 3 or _GMX_FILE.search(name):
        return len(rows) >= 3
    ids, descriptions = rows.get_row(0).cells, rows.get_row(1).cells
    cells = descriptions[2:] or descriptions
    is_text = all(_is_placeholder(cell) or " " in cell for cell in (descriptions[0], *cells))
    is_text |= 2 * len(set(descriptions)) <= len(descriptions)
    return (
        is_text
        and len(ids) == rows.widths.max() == len(descriptions)
        and not is_pair_table_header(ids)
    )


def _transpose_rows(rows: Rows) -> list[Row]:
    table = list(rows)
    # A row of empty descriptions is an empty line, which `rows` omits.
    if table[1].line_number > table[0].line_number + 1:
        table.insert(1, Row(table[0].line_number + 1, []))
    columns = zip_longest(*(row.cells for row in table), fillvalue="")
    return [Row(table[0].line_number, list(cells)) for cells in columns]


def _lacks_descriptions(lines: Sequence[Sequence[str]]) -> bool:
    """Return whether the second cells are genes: members of other sets, or named like members."""
    seconds = [cells[1] for cells in lines if len(cells) > 1]
    if not all(_GENE_NAME.fullmatch(cell) and not _is_placeholder(cell) for cell in seconds):
        return False
    members = {gene for cells in lines for gene in cells[2:]}
    if not members or any(
        cells[1] == cells[0] or cells[1] in cells[2:] for cells in lines if cells[1:]
    ):
        return False
    if 2 * sum(cell in members for cell in seconds) > len(seconds):
        return True
    styles = {_get_name_style(gene) for gene in members}
    is_like_members = all(
        _get_name_style(cell) in styles and not cell.isdecimal() for cell in seconds
    )
    # Ids such as WP179 and WP268 have a common prefix, which genes do not.
    return is_like_members and len(seconds) > 2 and len({cell[:2] for cell in seconds}) > 2


def _get_name_style(name: str) -> tuple[object, ...]:
    return detect_id_type(name), name.isupper(), name[:1].isupper(), "_" in name


def _parse_members(cells: Iterable[str]) -> list[str]:
    """Remove Enrichr's weights, as in "TP53,1.0", and split cells that hold a list."""
    members = []
    for cell in filter(None, cells):
        if "," not in cell and ";" not in cell:
            members.append(cell)
        elif match := _WEIGHTED_MEMBER.fullmatch(cell):
            members.append(match[1])
        else:
            genes = filter(None, _MEMBER_SEPARATOR.split(cell))
            members += [gene for gene in genes if gene.isdecimal() or not is_number(gene)]
    return members


def _parse_gmt_rows(file: TextFile, rows: Sequence[Row], reporter: Reporter) -> _SetsById:
    sets: _SetsById = {}
    first_column = int(not any(row.cells[0] for row in rows))
    lines = [row.cells[first_column:] for row in rows]
    if _lacks_descriptions(lines):
        reporter.note(f"{file.name} has no descriptions: its genes start in the second cell.")
        lines = [[cells[0], "", *cells[1:]] for cells in lines]
    for (line_number, _), cells in zip(rows, lines, strict=True):
        set_id, description, *genes = [*cells, ""]
        if not (members := _parse_members(genes)):
            continue
        if match := _WIKIPATHWAYS_LABEL.fullmatch(set_id):
            description, set_id = match.groups()
        elif _REACTOME_ID.fullmatch(description):
            description, set_id = set_id, description
        if set_id in sets and set(members) == set(sets[set_id][1]):
            reporter.note(f'{file.name}, line {line_number} repeats "{set_id}", and is skipped.')
            continue
        if not set_id or set_id in sets:
            cause = (
                f'duplicate gene set id "{set_id}", with other genes.'
                if set_id
                else "the gene set has no id."
            )
            raise file.make_error(line_number, cause, "Give each set one line and a unique id.")
        # The id serves as the name if the description is a URL (MSigDB), "na", or a placeholder
        # that most sets have in common.
        sets[set_id] = (set_id if _is_placeholder(description) else description, members)
    counts = Counter(name for name, _ in sets.values())
    common = {name for name, count in counts.items() if count > max(1, len(sets) / 2)}
    return {key: (key if name in common else name, genes) for key, (name, genes) in sets.items()}


def _find_member_column(headings: Sequence[str]) -> int | None:
    if (index := find_first_name(headings, _MEMBER_COLUMNS)) is not None:
        return index
    set_column = find_first_name(headings, _SET_IDS)
    return next((i for i in find_role_names(headings, *GENE_ROLES) if i != set_column), None)


def is_pair_table_header(headings: Sequence[str]) -> bool:
    set_column = find_first_name(headings, (*_SET_IDS, *_SET_TITLES))
    return set_column is not None and _find_member_column(headings) is not None


def _parse_pair_table(file: TextFile, rows: Rows) -> _SetsById | None:
    """Return None if `rows` are not pairs of set and gene."""
    for index, (_, cells) in enumerate(rows[:_MAX_TITLE_ROWS]):
        gene_column = _find_member_column(cells)
        id_column = find_first_name(cells, (*_SET_IDS, *_SET_NAMES))
        # If any row is wider than the header, this is a GMT file with a header.
        if gene_column is not None and id_column is not None and rows.widths.max() <= len(cells):
            # Beside a set's id, "source" names a database.
            name_column = find_first_name(cells, (x for x in _SET_NAMES if x != "source"))
            columns = id_column, id_column if name_column is None else name_column, gene_column
            return _group_pairs(file, rows[index + 1 :], columns)
    if rows and (rows.widths == 3).all() and _has_weights(rows):
        return _group_pairs(file, rows[int(not is_number(rows.get_row(0).cells[2])) :], (0, 0, 1))
    if not rows or rows.widths.max() != 2:
        return None
    rows = rows[int((rows.widths == 2).argmax()) :]
    samples = (rows[:_SAMPLE_ROWS].get_column(index).to_pylist() for index in (0, 1))
    label_counts = [sum(map(bool, map(_SET_LABEL.fullmatch, cells))) for cells in samples]
    id_column = int(label_counts[1] > label_counts[0] and "," not in rows.get_row(0).cells[1])
    return _group_pairs(file, rows, (id_column, id_column, 1 - id_column))


def _has_weights(rows: Rows) -> bool:
    """Return whether sets repeat and the third cells are numbers, unlike in a GMT file."""
    is_numeric = all(map(is_number, rows[1:_SAMPLE_ROWS].get_column(2).to_pylist()))
    return is_numeric and len(rows.get_column(0).unique()) < len(rows)


def _group_pairs(file: TextFile, rows: Rows, column_indices: Sequence[int]) -> _SetsById:
    """Group `rows` by set. `column_indices` locate the set's id, its name and the genes."""
    sets: _SetsById = {}
    columns = (rows.get_column(index).to_pylist() for index in column_indices)
    for line_number, set_id, name, genes in zip(rows.line_numbers, *columns, strict=True):
        if not set_id or not genes:
            cause = "does not hold a set and a gene, unlike the other lines."
            raise file.make_error(line_number, cause, INCOMPLETE_LINE_REMEDY)
        _, members = sets.setdefault(set_id, (name or set_id, []))
        members += filter(None, _LIST_SEPARATOR.split(genes))
    return sets
