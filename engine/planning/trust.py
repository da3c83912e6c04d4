"""Prevents a workflow's scripts from running until the user trusts them, by digest of the code."""

from collections.abc import Iterable
from dataclasses import dataclass

from cogloom.engine.errors import Problem, UntrustedScriptError
from cogloom.engine.node import Marker
from cogloom.engine.planning.plan import Constant, Plan
from cogloom.engine.utils.hashing import compute_sha256
from cogloom.engine.utils.user_directories import get_config_directory, open_config_subdirectory


@dataclass(frozen=True)
class ScriptSource:
    location: str
    code: str

    @property
    def digest(self) -> str:
        return compute_sha256(self.code.encode(errors="surrogatepass"))


def find_untrusted_scripts(plan: Plan) -> list[ScriptSource]:
    scripts = dict.fromkeys(
        ScriptSource(step.format_location(), str(code.value))
        for step in plan.root.iter_steps()
        for name in step.node_class.get_marked_settings(Marker.CODE)
        if isinstance(code := step.settings.get(name), Constant)
    )
    return [s for s in scripts if not (get_config_directory() / "trusted" / s.digest).is_file()]


def trust_scripts(scripts: Iterable[ScriptSource]) -> None:
    with open_config_subdirectory("trusted") as directory:
        for script in scripts:
            (directory / script.digest).touch()


def require_trust(plan: Plan) -> None:
    cause = "is an untrusted Python script, which would run with all your permissions."
    remedy = "Read it. To run it, add --trust-scripts, or trust it in the editor."
    if scripts := find_untrusted_scripts(plan):
        raise UntrustedScriptError(Problem(cause, remedy, script.location) for script in scripts)
