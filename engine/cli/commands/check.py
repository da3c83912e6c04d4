"""`cogloom check`, and the loading step that it shares with `run`, `pack` and `verify`."""

from argparse import Namespace

from cogloom.engine.console.terminal import print_message, print_result
from cogloom.engine.node import SampleCheck
from cogloom.engine.planning.plan import Plan
from cogloom.engine.planning.planner import make_plan
from cogloom.engine.planning.trust import find_untrusted_scripts
from cogloom.engine.plugins.registry import load_registry
from cogloom.engine.storage.loader import open_workflow
from cogloom.engine.utils.versions import get_library_versions


def load_plan(arguments: Namespace) -> Plan:
    """Open and plan `arguments.workflow`, printing version mismatches and migration notices."""
    source = open_workflow(arguments.workflow)
    source.allowed_paths += arguments.allow
    source.accept_changed_references = vars(arguments).get("accept_changed_references", False)
    if source.recorded_versions:
        installed = get_library_versions() | dict(load_registry().plugins.values())
        for name, version in source.recorded_versions.items():
            if (actual := installed.get(name, version)) != version:
                print_message(f"warning: made with {name} {version}, but {actual} is installed.")
    try:
        return make_plan(source, dict(arguments.set))
    finally:
        # Planning loads the meta-nodes, which can add notices.
        for notice in source.notices:
            print_message(f"warning: {notice}")


def check_workflow(arguments: Namespace) -> None:
    plan = load_plan(arguments)
    print_result(f"{plan.source.name}: no errors, and no leakage.")
    if any(issubclass(step.node_class, SampleCheck) for step in plan.root.iter_steps()):
        print_result("The run will confirm that its training and test samples differ.")
    if options := [f"--set {name}=..." for name in plan.missing_parameters]:
        print_result(f"To run, it needs: {' '.join(options)}")
    for script in find_untrusted_scripts(plan):
        print_result(f"\n{script.location} runs only with --trust-scripts:\n\n{script.code}")
