"""Every bundled study through the command line, Python and the editor, on an empty cache.

The command starts a process and the editor a worker. Python has its modules loaded already.
"""

import json
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import measurement
from measurement import COGLOOM, EXPRESSION, HUMAN_REFERENCES, SHARED, print_header, print_row

from cogloom.engine.planning.forwarding import get_workflow_parameters
from cogloom.engine.plugins.registry import find_bundled_workflows
from cogloom.engine.storage.loader import open_workflow
from cogloom.gui.state.forms import Forms
from cogloom.workflows.api import load

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from helpers.editing import open_session, wait_until

DATA = {"small": "GSE4107_colorectal_mucosa", "large": "TCGA_BRCA_counts"}
GENE_LISTS = {"small": "arthritis", "large": "head-neck"}
SPLIT_COUNT = 4


def get_parameters(name: str, size: str, model: Path) -> dict[str, object]:
    data = EXPRESSION / f"{DATA[size]}.csv.gz"
    candidates = HUMAN_REFERENCES | {
        "data": data,
        "validation": EXPRESSION / "GSE50760_colorectal_fpkm.csv.gz",
        "model": model,
        "genes": SHARED / f"reference/pathfindr/{GENE_LISTS[size]}.input.tsv",
        "targets": SHARED / "data/gene-sets/mirna-targets.gmt",
        "pathways": SHARED / "data/pathways/panther.tsv",
        "splits": SPLIT_COUNT,
        "repeats": 1,
    }
    declared = get_workflow_parameters(open_workflow(name))
    return {key: value for key, value in candidates.items() if key in declared}


def run_with_cli(name: str, parameters: dict[str, object], directory: Path) -> None:
    measurement.run_process(
        [*COGLOOM, "run", name, *measurement.format_set_options(parameters)], directory
    )


def run_with_python(name: str, parameters: dict[str, object], directory: Path) -> None:
    load(name).run(parameters, out=directory / "out", progress=False)


def run_with_editor(name: str, parameters: dict[str, object], directory: Path) -> None:
    """Run through the editor's session and worker, without a window."""
    (path := directory / "flow.json").write_bytes(find_bundled_workflows()[name].read_bytes())
    with open_session(path, directory) as session:
        forms = Forms(session)
        for field in forms.get_workflow_fields():
            if field.setting.name in parameters:
                forms.set_value(field, str(parameters[field.setting.name]))
        session.run()
        wait_until(session)
        assert session.success_count, json.dumps(session.run_errors)


def measure_run(interface, name: str, parameters: dict[str, object]) -> str:
    with tempfile.TemporaryDirectory() as directory:
        os.environ.update(COGLOOM_CACHE=f"{directory}/cache", COGLOOM_CONFIG=f"{directory}/config")
        run = partial(interface, name, parameters, Path(directory))
        return f"{measurement.measure_seconds(run):.1f}"


def main() -> None:
    measurement.print_machine()
    print_header(
        f"seconds, {SPLIT_COUNT} splits", *(f"{size}: command, Python, editor" for size in DATA)
    )
    with tempfile.TemporaryDirectory() as directory:
        models = {size: Path(directory, size, "out/model.json") for size in DATA}
        for size, model in models.items():
            os.environ["COGLOOM_CACHE"] = directory
            run_with_python(
                "cognet-joint", get_parameters("cognet-joint", size, model), model.parents[1]
            )
        for name in sys.argv[1:] or sorted(find_bundled_workflows()):
            cells = []
            for size, model in models.items():
                parameters = get_parameters(name, size, model)
                interfaces = (run_with_cli, run_with_python, run_with_editor)
                cells.append(
                    ", ".join(measure_run(interface, name, parameters) for interface in interfaces)
                )
            print_row(f"`{name}`", *cells)


if __name__ == "__main__":
    main()
