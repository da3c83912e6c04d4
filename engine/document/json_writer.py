"""Serializes a document, preserving the original formatting of the parts that did not change."""

import json
import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

_MAX_LINE_LENGTH = 100
_WHITESPACE = re.compile(r"[ \t\r\n]*")
_SEPARATORS = re.compile(r"[ \t\r\n:,]*")
_MULTILINE_KEYS = {"params", "nodes", "body", "notes", "layout"}
_decode_value = json.JSONDecoder().raw_decode


def is_same_json(first: Any, second: Any) -> bool:
    """Compare serialized forms: 1, 1.0 and true differ, and key order matters."""
    return first is second or json.dumps(first) == json.dumps(second)


def patch_json(original: bytes, document: Any) -> bytes:
    """Serialize `document` with the encoding, line endings and whitespace of `original`."""
    encoding = json.detect_encoding(original)
    text = original.decode(encoding, "surrogatepass")
    start = _skip_pattern(_WHITESPACE, text, 0)
    old_document, end = _decode_value(text, start)
    if is_same_json(old_document, document):
        return original
    indent = re.search(r"\n([ \t]+)\S", text)
    writer = _Writer(text, "\r\n" if "\r\n" in text else "\n", indent[1] if indent else "  ")
    patched = writer.patch_value(_Member("", old_document, start, start, end), document)
    return _encode_text(text[:start] + patched + text[end:], encoding)


def dump_json(document: Any) -> bytes:
    return _encode_text(_Writer().format_value("body", document, "") + "\n", "utf-8")


def _encode_text(text: str, encoding: str) -> bytes:
    # A lone surrogate, from an undecodable file name, becomes its JSON escape.
    return text.encode(encoding, "backslashreplace")


def _skip_pattern(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    assert match
    return match.end()


def _format_inline(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True)
class _Member:
    """A key-value pair of a JSON object, with its character offsets in the original text."""

    key: str
    value: Any
    start: int
    value_start: int
    end: int


@dataclass(frozen=True)
class _Writer:
    text: str = ""
    newline: str = "\n"
    indent_unit: str = "  "

    def format_value(self, key: str, value: Any, indent: str) -> str:
        line = _format_inline(value)
        if not isinstance(value, dict) or not value:
            return line
        is_flat = not any(isinstance(item, dict) for item in value.values())
        is_record = is_flat and not value.keys().isdisjoint({"type", "text"})
        is_short = len(f'{indent}"{key}": {line},') <= _MAX_LINE_LENGTH and "body" not in value
        if key not in _MULTILINE_KEYS and (is_short or is_record):
            return line
        inner_indent = indent + self.indent_unit
        lines = f",{self.newline}{inner_indent}".join(
            f"{_format_inline(name)}: {self.format_value(name, item, inner_indent)}"
            for name, item in value.items()
        )
        return f"{{{self.newline}{inner_indent}{lines}{self.newline}{indent}}}"

    def patch_value(self, old: _Member, new: Any) -> str:
        old_text = self.text[old.value_start : old.end]
        if is_same_json(old.value, new):
            return old_text
        if not (isinstance(old.value, dict) and isinstance(new, dict) and old.value and new):
            return self.format_value(old.key, new, self._get_indent(old.start))
        added = [new[key] for key in new if key not in old.value]
        needs_multiline = len(added) > 1 or any(isinstance(item, dict) for item in added)
        if needs_multiline and "\n" not in old_text and old.key:
            return self.format_value(old.key, new, self._get_indent(old.start))

        members = self._parse_members(old)
        ordered = list(members.values())
        opening = self.text[old.value_start : ordered[0].start]
        separators = {b.key: self.text[a.end : b.start] for a, b in pairwise(ordered)}
        default_separator, indent = "," + (opening[1:] or " "), self._get_indent(ordered[0].start)
        parts = [opening]
        for key, value in new.items():
            if len(parts) > 1:
                parts.append(separators.get(key, default_separator))
            if member := members.get(key):
                parts.append(self.text[member.start : member.value_start])
                parts.append(self.patch_value(member, value))
            elif key == "layout" and isinstance(value, dict) and len(value) == 1:
                # Moving the first node of a graph adds exactly one line to the file.
                parts.append(f'"layout": {_format_inline(value)}')
            else:
                parts.append(f"{_format_inline(key)}: {self.format_value(key, value, indent)}")
        return "".join([*parts, self.text[ordered[-1].end : old.end]])

    def _parse_members(self, parent: _Member) -> dict[str, _Member]:
        members, offset = {}, parent.value_start + 1
        while self.text[start := _skip_pattern(_SEPARATORS, self.text, offset)] != "}":
            key, offset = _decode_value(self.text, start)
            value_start = _skip_pattern(_SEPARATORS, self.text, offset)
            value, offset = _decode_value(self.text, value_start)
            members[key] = _Member(key, value, start, value_start, offset)
        return members

    def _get_indent(self, offset: int) -> str:
        line_start = self.text.rfind("\n", 0, offset) + 1
        return self.text[line_start : _skip_pattern(_WHITESPACE, self.text, line_start)]
