"""`docs/api.md` is generated from the public docstrings. Run this file to regenerate it."""

import inspect
import re
from pathlib import Path

import pytest

from cogloom.workflows import api, estimators

PAGE = Path(__file__).parents[2] / "docs/api.md"
HEADER = """# Python API reference

Generated from the docstrings by `python tests/workflows/test_api_reference.py`.
[Python](python.md) has examples."""
FIRST_NAMES = ["load", "Flow", "Graph", "Step", "Wire", "Results", "read_results"]
PUBLIC_NAMES = {
    api: sorted(api.__all__, key=lambda name: [*FIRST_NAMES, name].index(name)),
    estimators: ["CogNet", "CogNetJoint"],
}
LIST_SECTIONS = {"Parameters", "Attributes", "Returns", "Raises"}


def iter_members(module):
    """Yield the name and object of each public class, function, method and property."""
    for name in PUBLIC_NAMES[module]:
        yield name, (item := getattr(module, name))
        bases = item.__mro__ if inspect.isclass(item) and not is_error(item) else ()
        members = {
            member_name: member
            for base in reversed(bases)
            if base is item or (base.__module__.startswith("cogloom") and base is not api.Graph)
            for member_name, member in vars(base).items()
            if inspect.isfunction(member) or isinstance(member, property)
        }
        for member_name, member in members.items():
            defining_module = getattr(member, "fget", member).__module__
            if not member_name.startswith("_") and defining_module.startswith("cogloom"):
                yield f"{name}.{member_name}", member


def is_error(item):
    return inspect.isclass(item) and issubclass(item, Exception)


def get_signature(item):
    """Return the signature without annotations, or None if users do not call `item`."""
    if is_error(item) or not callable(item) or item in (api.Graph, api.Step, api.Wire, api.Results):
        return None
    parameters = inspect.signature(item).parameters.values()
    return inspect.Signature(
        [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    )


def format_docstring(docstring):
    introduction, *parts = re.split(r"\n\n([A-Z][\w ]+)\n-{3,}\n", docstring)
    paragraphs = [introduction]
    for title, text in zip(parts[::2], parts[1::2], strict=True):
        if title in LIST_SECTIONS:
            entries = (entry.partition("\n") for entry in re.split(r"\n+(?=\S)", text))
            lines = (f"- `{head}`: {' '.join(body.split())}" for head, _, body in entries)
            text = "\n".join(line.removesuffix(": ") for line in lines)
        elif title == "Examples":
            text = f"```pycon\n{text}\n```"
        paragraphs += [f"**{title}**", text]
    return "\n\n".join(paragraphs)


def format_page():
    paragraphs = [HEADER]
    for module in PUBLIC_NAMES:
        paragraphs.append(f"## `{module.__name__}`")
        for name, item in iter_members(module):
            paragraphs.append(f"{'####' if '.' in name else '###'} {name}")
            if is_error(item):
                paragraphs.append(f"A subclass of `{item.__base__.__name__}`.")
            elif (signature := get_signature(item)) is not None:
                paragraphs.append(f"`{name}{signature}`")
            paragraphs.append(format_docstring(inspect.getdoc(item) or ""))
    return "\n\n".join(paragraphs) + "\n"


def test_the_reference_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == format_page(), f"python {__file__}"


@pytest.mark.parametrize("module", PUBLIC_NAMES, ids=lambda module: module.__name__)
def test_every_public_member_and_parameter_is_documented(module):
    for name, item in iter_members(module):
        assert (docstring := inspect.getdoc(item)), name
        for parameter in getattr(get_signature(item), "parameters", ()):
            assert re.search(rf"^(\*\*|\w+, )*{parameter}\b", docstring, re.M), (name, parameter)


if __name__ == "__main__":
    PAGE.write_text(format_page(), encoding="utf-8")
