"""TCGA barcodes: TCGA-02-0001-01C-01D-0182-01 is patient, sample type and vial, then aliquot."""

import re
from collections.abc import Sequence

_PATIENT_LENGTH = 12
_BARCODE = re.compile(r"(?i)TCGA([._-][A-Z0-9]{2})([._-][A-Z0-9]{4})([._-]\d\d[\w.-]*)?")
_SAMPLE_TYPES = {"0": "tumour", "1": "normal", "2": "control"}


def _normalise_barcode(name: str) -> str:
    """Return `name` with hyphens and in upper case, or "" if it is not a barcode."""
    return re.sub(r"[._]", "-", name).upper() if _BARCODE.fullmatch(name) else ""


def is_patient_barcode(name: str) -> bool:
    return len(_normalise_barcode(name)) == _PATIENT_LENGTH


def match_barcodes(ids: Sequence[str], cells: Sequence[str]) -> dict[int, int]:
    """Match each of `ids` to the one cell that is equal at the level of the shorter barcode."""
    rows_by_patient: dict[str, dict[str, int]] = {}
    for row, barcode in enumerate(map(_normalise_barcode, cells)):
        if barcode:
            rows_by_patient.setdefault(barcode[:_PATIENT_LENGTH], {})[barcode] = row
    row_map = {}
    for index, barcode in enumerate(map(_normalise_barcode, ids)):
        candidates = rows_by_patient.get(barcode[:_PATIENT_LENGTH], {}).items()
        rows = [row for x, row in candidates if x.startswith(barcode) or barcode.startswith(x)]
        if len(rows) == 1:
            row_map[index] = rows[0]
    return row_map


def get_sample_type(name: str) -> str:
    """Return "tumour", "normal" or "control", or "" if `name` does not say."""
    return _SAMPLE_TYPES.get(
        _normalise_barcode(name)[_PATIENT_LENGTH + 1 : _PATIENT_LENGTH + 2], ""
    )


def derive_annotations(ids: Sequence[str]) -> dict[str, list[str]]:
    """Return the patients if any has several samples, and the sample types if they differ."""
    patients = [_normalise_barcode(name)[:_PATIENT_LENGTH] for name in ids]
    if not all(patients):
        return {}
    sample_types = list(map(get_sample_type, ids))
    annotations = {"patient": patients} if len(set(patients)) < len(ids) else {}
    return annotations | ({"sample_type": sample_types} if len(set(sample_types)) > 1 else {})
