"""Runs a study's input nodes on one file, so that `inspect` reports what a run would do."""

import re
from pathlib import Path

from cogloom.engine.errors import InputError
from cogloom.engine.model.catalogue import get_catalogue
from cogloom.engine.node import Node
from cogloom.engine.utils.formatting import suggest_name
from cogloom.nodes.formats.gene_set_files import is_pair_table_header
from cogloom.nodes.formats.interaction_exports import find_endpoint_columns
from cogloom.nodes.io import table_inspection as inspection
from cogloom.nodes.io.annotation_nodes import ArrangeSamples, MapGeneColumn
from cogloom.nodes.io.nodes import GmtReader, NetworkReader, TableReader
from cogloom.nodes.io.study_steps import (
    Settings,
    create_node,
    get_node_class,
    inspect_table,
    run_node,
)
from cogloom.nodes.io.table_inspection import Inspection
from cogloom.nodes.tables.columns import get_column_names

_NETWORK_FILE = re.compile(r"(?i)\.sif(\.gz)?$|^BIOGRID-|\.protein\..*links|^string_inter")
_GENE_SET_FILE = re.compile(r"(?i)\.gm[tx](\.gz|\.zip)?$")
_MAX_NETWORK_COLUMNS = 100


def inspect_file(file: str, settings: Settings) -> Inspection:
    """Inspect a path or a reference data name. `settings` are a study's input parameters."""
    choose_classes, log_scale = get_node_class("ChooseClasses"), get_node_class("LogScale")
    readers = TableReader, ArrangeSamples, MapGeneColumn, NetworkReader
    names = {name for node in (*readers, choose_classes, log_scale) for name in node.model_fields}
    names = {*names, *inspection.RESULT_COLUMN_SETTINGS} - {"path"}
    for name in settings.keys() - names:
        raise InputError(f'inspect has no parameter "{name}".', suggest_name(name, sorted(names)))
    settings = {**settings, "path": file}
    if _NETWORK_FILE.search(Path(file).name) or _is_reference_name(NetworkReader, file):
        return _inspect_network(settings)
    if _GENE_SET_FILE.search(file) or _is_reference_name(GmtReader, file):
        return _inspect_gene_sets(settings)

    table = run_node(create_node(TableReader, settings))[0].table
    if table.frame.shape[1] < _MAX_NETWORK_COLUMNS and find_endpoint_columns(
        get_column_names(table.frame)
    ):
        return _inspect_network(settings)
    result = inspect_table(table, settings)
    if result.kind == inspection.OTHER and is_pair_table_header(get_column_names(table.frame)):
        result = _inspect_gene_sets(settings)
        result.format, (result.rows, result.columns) = table.file_format, table.file_shape
    return result


def _is_reference_name(node_class: type[Node], name: str) -> bool:
    catalogue = get_catalogue(node_class, "path")
    return bool(catalogue and not Path(name).exists() and not catalogue.check_name(name))


def _inspect_network(settings: Settings) -> Inspection:
    node = create_node(NetworkReader, settings)
    outputs, ctx = run_node(node)
    edge_count = len(outputs.network.neighbours) // 2
    result = Inspection(node.path.name, "interactions", "network", edge_count, 2)
    result.add_notes(ctx.notes)
    inspection.describe_genes(result, outputs.network.genes)
    return result


def _inspect_gene_sets(settings: Settings) -> Inspection:
    node = create_node(GmtReader, settings)
    outputs, ctx = run_node(node)
    sets = outputs.gene_sets.members
    result = Inspection(node.path.name, "GMT", "gene sets", len(sets), 2 + max(map(len, sets)))
    result.add_notes(ctx.notes)
    inspection.describe_genes(result, sorted({gene for genes in sets for gene in genes}))
    return result
