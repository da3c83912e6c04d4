"""Assigns a workflow's parameters to the groups of its form."""

from collections.abc import Mapping
from itertools import takewhile

from cogloom.engine.model.workflow import Parameter

MAIN_GROUP, OTHER_GROUP = "Main", "Other"
_MAIN_FIELD_COUNT = 6
_PREFERRED_MAIN_NAMES = [
    *("class_column", "subject_column", "cell_type_column", "positive", "negative", "gene_sets"),
    *("network", "pathways", "targets", "methods", "covariates", "contrasts", "samples"),
]
_DEFAULT_GROUPS = {
    "Samples and classes": "samples class_column classes labels positive negative group_column "
    "subject_column cell_type_column batch_column sample_filter annotations covariates factors "
    "contrast contrasts min_cells",
    "Input format and scale": "platform gene_names layout sheet decimal layer strand scale "
    "normalise transcript_genes gene_column change_column p_column score_column",
    "Reference data": "gene_sets network pathways targets associations background",
    "Method": "method methods classifier iterations threshold input_threshold enrichment_threshold "
    "min_set_size max_set_size top rank_by search adjustment clustering min_expression "
    "variable_genes genes_per_pathway best_genes groups drop significant_by",
    "Resampling": "splits test_share permutations chance_shuffles draws null folds repeats "
    "fold_draws #seed",
}
_GROUP_BY_NAME = {name: group for group, text in _DEFAULT_GROUPS.items() for name in text.split()}


def get_default_group(name: str) -> str:
    is_validation = name.startswith("validation_")
    return "Validation cohort" if is_validation else _GROUP_BY_NAME.get(name, OTHER_GROUP)


def assign_groups(parameters: Mapping[str, Parameter]) -> dict[str, str]:
    """Return each parameter's group, with the names of `MAIN_GROUP` first.

    A declared `group` is kept. Required parameters, then common ones, fill the main group.
    """
    main = [n for n, p in parameters.items() if (p.group or MAIN_GROUP * p.required) == MAIN_GROUP]
    # Setting a required parameter gives it a default, after which it must keep its position.
    unlisted = [name for name in parameters if get_default_group(name) == OTHER_GROUP]
    names = (*takewhile(unlisted.__contains__, parameters), *_PREFERRED_MAIN_NAMES, *parameters)
    candidates = list(dict.fromkeys(name for name in names if name in parameters))
    for name in candidates:
        if len(main) < _MAIN_FIELD_COUNT and name not in main and not parameters[name].group:
            main.append(name)
    main.sort(key=candidates.index)
    others = {n: p.group or get_default_group(n) for n, p in parameters.items() if n not in main}
    return dict.fromkeys(main, MAIN_GROUP) | others


def get_group_order(group: str) -> tuple[bool, bool, int]:
    """Return a sort key: the main group, declared groups, default groups, then `OTHER_GROUP`."""
    defaults = list(_DEFAULT_GROUPS)
    index = defaults.index(group) if group in defaults else -1
    return group != MAIN_GROUP, group == OTHER_GROUP, index
