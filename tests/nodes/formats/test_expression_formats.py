import gzip
import io
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from cogloom.engine.errors import InputError
from cogloom.nodes.formats.readers import read_platform
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.io.sample_layout import arrange_samples

from helpers.data import RecordingReporter
from helpers.files import (
    DATA_SET,
    FILE_VARIANTS,
    GCT,
    PLATFORM,
    SERIES,
    make_workbook,
    read_content,
)
from helpers.pathway_files import make_zip

VALUES = {"1_at": [1.5, 2.5, 3.5], "2_at": [10, np.nan, 30], "3_at": [4.25, 5, 6]}
FILES = {"series": SERIES, "data set": DATA_SET, "platform": PLATFORM, "gct": GCT}


def check_values(table):
    expression = table.frame.drop(columns=table.annotations)
    pd.testing.assert_frame_equal(expression, pd.DataFrame(VALUES), check_dtype=False)
    assert table.frame["sample"].tolist() == ["GSM1", "GSM2", "GSM3"]


def test_series_characteristics_become_named_columns():
    table = read_content(SERIES)
    check_values(table)
    assert table.frame["disease state"].tolist() == ["ill", "well", "ill, très"]
    assert table.frame["crp"].tolist() == ["5", "6", "7"]
    assert (table.platform, table.file_shape) == ("GPL1", (3, 4))


def test_series_annotations_are_matched_by_accession():
    swapped = SERIES.replace('"ID_REF"\t"GSM1"\t"GSM2"', '"ID_REF"\t"GSM2"\t"GSM1"')
    assert read_content(swapped).frame["title"].tolist() == ["second", "first", "third"]


def test_data_set_provides_subsets_and_symbols():
    table = read_content(DATA_SET)
    check_values(table)
    assert table.frame["disease state"].tolist() == ["ill", "well", "ill"]
    assert (table.symbols["1_at"], table.platform) == ("TP53", "GPL1")


def test_platform_allows_unbalanced_quotes_and_short_rows():
    assert read_platform(PLATFORM.encode(), "p") == {"1_at": "TP53", "2_at": "A /// B", "3_at": ""}


def test_gct_provides_sample_and_gene_annotations():
    table = read_content(GCT)
    check_values(table)
    assert table.frame["disease state"].fillna("").tolist() == ["ill", "well", ""]
    assert table.symbols == {"1_at": "TP53", "2_at": "", "3_at": "ATM"}


@pytest.mark.parametrize("variant", FILE_VARIANTS)
@pytest.mark.parametrize("file_format", [*FILES, "cls"])
def test_file_variants_give_the_same_table(file_format, variant):
    text = FILES.get(file_format, "3 2 1\n# ill well\nill well ill\n").replace('"p53', "p53")
    expected, actual = read_content(text), read_content(FILE_VARIANTS[variant](text))
    pd.testing.assert_frame_equal(actual.frame, expected.frame)
    assert (actual.symbols, actual.platform) == (expected.symbols, expected.platform)


def test_short_metadata_line_is_skipped_with_warning():
    reporter = RecordingReporter()
    table = read_content(SERIES.replace('"a"\t"b"\t"c"', '"a"\t"b"'), reporter=reporter)
    check_values(table)
    assert "line 8: !Sample_description has 2 fields for 3 samples" in reporter.warnings
    assert "description" not in table.frame


def test_series_without_values_raises_but_works_as_sample_sheet():
    without_values = "".join(line for line in SERIES.splitlines(True) if "_at" not in line)
    series = read_content(without_values.replace('"3"', '"0"'))
    with pytest.raises(InputError, match=r"no expression values.*supplementary files"):
        arrange_samples(series)
    counts = arrange_samples(
        read_content("GeneID\tGSM2\tGSM1\n7157\t5\t6\n472\t1\t2\n"), sheet=series
    )
    assert counts.frame["disease state"].tolist() == ["well", "ill"]


@pytest.mark.parametrize("file_format", FILES)
def test_truncated_file_is_rejected(file_format):
    lines = FILES[file_format].splitlines(True)
    for line_count in range(1, len(lines)):
        with pytest.raises(InputError, match=r"^t\.txt, line \d"):
            read_content("".join(lines[:line_count]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SERIES.replace("\t30", ""), "line 13: has 3 cells, but the header has 4"),
        (SERIES.replace("\t30", "\toops"), 'line 13: cell "GSM3" holds "oops"'),
        (SERIES.replace('"3_at"\t4.25\t5\t6\n', ""), "line 14: the table ends after 2 rows of 3"),
        (SERIES.replace('\t"GSM3"\n"1', '\t"GSM1"\n"1'), "duplicate sample ids: GSM1"),
        ("^DATABASE = GeoMiame\n^SERIES = GSE1\n", "is a GEO family file"),
        (GCT.replace("3\t3\t1", "3\t4\t1"), "line 3: names 3 samples, but 4 are declared"),
        (GCT.replace("\t30", "\t<5"), 'line 6: cell "GSM3" holds "<5"'),
        ("3 2 1\n# a b\na b\n", "line 3: there are 2 labels"),
        ("3 2 1\n# a b\n1 0 1\n", "labels 1, 0 are ambiguous for a, b"),
        ("#numeric\n#age\n1 2 3\n", "holds measurements"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "is a Git LFS pointer"),
        (b"PAR1\0\0", "not a valid Parquet file"),
        (b"\x89HDF\r\n\x1a\n\0", "not a valid AnnData file"),
        (b"\xd0\xcf\x11\xe0\0\0", "cannot be read as a workbook"),
        (make_workbook(one=[["a"]])[:-40], "not a valid zip file"),
        (b"PK\3\4" + make_zip({"a.csv": "a\n1\n"})[7:], "not a valid zip file"),
        (DATA_SET.replace("null", "oops"), 'line 17: cell "GSM2" holds "oops"'),
        (DATA_SET.replace("\tIDENTIFIER\tGSM1\tGSM2\tGSM3", ""), "line 15: .* names no samples"),
        (make_zip({"x.csv": "a\n1\n"}).replace(b"x.csv", b"\0.csv"), "is a zip of 0 files"),
        (make_workbook(one=[]), "is empty"),
    ],
    ids=lambda part: part if isinstance(part, str) and "\n" not in part else "",
)
def test_malformed_file_raises_with_line_number(content, message):
    with pytest.raises(InputError, match=f"^t.txt.*{message}"):
        read_content(content)


@pytest.mark.parametrize("text", [SERIES, GCT.replace("NA", "null")], ids=["series", "gct"])
def test_whitespace_cell_is_missing(text):
    assert read_content(text.replace("null", '"\t"')).frame.equals(read_content(text).frame)


@settings(max_examples=200)
@given(st.sampled_from(sorted(FILES)), st.data())
def test_corrupt_file_parses_or_raises_with_file_name(file_format, data):
    text = FILES[file_format]
    start = data.draw(st.integers(0, len(text)))
    end = start + data.draw(st.integers(0, 30))
    try:
        result = read_content(
            text[:start] + data.draw(st.text('\t\n"!1a', max_size=3)) + text[end:]
        )
    except InputError as error:
        result = str(error)
    assert isinstance(result, FileTable) or result.startswith("t.txt")


def test_cls_numeric_labels_map_to_class_names():
    assert read_content("3 2 1\n#ill well\n0 1 0\n").frame["class"].tolist() == [
        "ill",
        "well",
        "ill",
    ]


def test_workbook_keeps_ids_and_parses_numeric_text():
    rows = [
        ["id", "logFC", "p"],
        [1001, 0.771, 4.6e-2],
        [1002, 3, "3.5e-4"],
        [date(2024, 3, 1), 1, 1],
    ]
    frame = read_content(make_workbook(one=rows)).frame
    assert frame["id"].tolist() == ["1001", "1002", "2024-03-01"]
    assert frame.iloc[:, 1:].to_numpy().tolist() == [[0.771, 0.046], [3, 0.00035], [1, 1]]


def test_largest_sheet_is_read_with_warning():
    reporter, book = (
        RecordingReporter(),
        make_workbook(about=[["x"], ["y"]], values=[["g", "p"], ["A", 1], ["B", 2]]),
    )
    assert list(read_content(book, reporter=reporter).frame) == ["g", "p"]
    assert 'its largest sheet, "values", and not "about"' in reporter.warnings
    assert list(read_content(book, sheet="About").frame) == ["x"]
    with pytest.raises(InputError, match='Did you mean "values"'):
        read_content(book, sheet="value")


def test_parquet_keeps_index_and_normalises_dtypes():
    frame = pd.DataFrame(
        {"class": pd.Categorical(["a", None]), "G": np.array([1, 2], np.int16)},
        index=pd.Index(["s1", "s2"], name="sample"),
    )
    expected = pd.DataFrame({"sample": ["s1", "s2"], "class": ["a", None], "G": [1.0, 2.0]})
    pd.testing.assert_frame_equal(read_content(frame.to_parquet()).frame, expected)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("matrix", [np.asarray, sparse.csr_matrix])
def test_anndata_provides_values_annotations_and_symbols(tmp_path, matrix):
    anndata = pytest.importorskip("anndata")
    with pd.option_context("future.infer_string", False):
        samples = pd.DataFrame({"crp": [5, 6, 7]}, index=["GSM1", "GSM2", "GSM3"])
        genes = pd.DataFrame({"gene_symbols": ["TP53", "B", "ATM"]}, index=list(VALUES))
        values = matrix(pd.DataFrame(VALUES).to_numpy(np.float32))
        anndata.AnnData(values, samples, genes).write_h5ad(tmp_path / "a.h5ad")
    table = read_content((tmp_path / "a.h5ad").read_bytes())
    check_values(table)
    assert (table.annotations, table.symbols["3_at"]) == (["sample", "crp"], "ATM")


def test_format_is_detected_from_content():
    compressed = io.BytesIO()
    with zipfile.ZipFile(compressed, "w") as archive:
        archive.writestr("a.gct", GCT)
        archive.writestr("__MACOSX/._a.gct", "")
    for content in (GCT.encode(), gzip.compress(GCT.encode()), compressed.getvalue()):
        check_values(read_content(content, "a.xls.gz"))
