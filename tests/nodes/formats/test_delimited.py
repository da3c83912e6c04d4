import csv
import gzip
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cogloom.engine.errors import InputError
from cogloom.nodes.formats.delimited import read_table, serialize_table
from cogloom.nodes.formats.gene_set_files import read_gmt
from cogloom.nodes.formats.network_files import read_network

CLEAN = "gene,logFC,p\nMARCH3,-1.5,0.046\nSEPT1,1200.25,0.00035\nMÜC,2,\n"


def read_csv(text, name="t.csv", **options):
    return read_table(text if isinstance(text, bytes) else text.encode(), name, **options)


CSV_VARIANTS = {
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted commas": 'gene,logFC,p\nMARCH3,"-1,5","0,046"\nSEPT1,"1.200,25","3,5E-4"\nMÜC,2,\n',
    "thousands": CLEAN.replace("1200.25", '"1,200.25"'),
    "from R": '"gene" "logFC" "p"\n"MARCH3" -1.5 0.046\n"SEPT1" 1200.25 3.5e-4\n"MÜC" 2 NA\n',
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "Excel's UTF-8": CLEAN.encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "title": "Results of 2024, first pass\n\n" + CLEAN,
    "padded title": "Results,,\nBy,the lab,\n,,\n" + CLEAN,
    "comments": "# made by limma\n# on Monday, at noon\n" + CLEAN + "# the end\n",
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "empty first column": "," + CLEAN.replace("\n", "\n,")[:-1],
    "spaces": CLEAN.replace(",", " , "),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "number as text": CLEAN.replace("0.00035", '"3.5e-4"'),
}


@pytest.mark.parametrize("variant", CSV_VARIANTS)
def test_file_variants_give_the_same_table(variant):
    expected = {
        "gene": ["MARCH3", "SEPT1", "MÜC"],
        "logFC": [-1.5, 1200.25, 2],
        "p": [0.046, 0.00035, None],
    }
    pd.testing.assert_frame_equal(read_csv(CSV_VARIANTS[variant]), pd.DataFrame(expected))


def test_truncated_or_oversized_gzip_is_rejected():
    compressed = gzip.compress(CLEAN.encode())
    pd.testing.assert_frame_equal(read_csv(compressed, "t.CSV.GZ"), read_csv(CLEAN))
    with pytest.raises(InputError, match="not a valid gzip file"):
        read_csv(compressed[:-10], "t.csv.gz")
    with pytest.raises(InputError, match="more than the limit"):
        read_csv(gzip.compress(b"0" * 2**27, 6), "t.csv.gz")


def test_unnamed_row_names_become_a_column():
    assert read_csv("a\tb\nS1\t1\t2\nS2\t3\t4\n").iloc[1].to_dict() == {
        "unnamed_1": "S2",
        "a": 3,
        "b": 4,
    }


def test_identifiers_keep_their_spelling():
    text = "entrez,code,long,country\n1001,007,12345678901234567890,NA\n,010,1,DE\n"
    assert serialize_table(read_csv(text)).decode() == text


def test_text_after_many_empty_cells_is_kept():
    assert read_csv("id,name\n" + "1,\n" * 2000 + "2,--Control\n")["name"].iloc[-1] == "--Control"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,c\n1,2,3\n\n4,5\n6,7,8\n", "t.csv, line 4: has 2 cells, but the header has 3"),
        ("a,b,c\n1,2,3\n4,5,6,7\n6,7,8\n", "line 3: has 4 cells"),
        ("a,b,c,d\n1,2,3\n4,5,6\n", "line 2: has 3 cells"),
        ('a,b\n1,2\n"x,3\n4,5\n', "line 3: cannot be split"),
        ("a;b\nx;1,234\ny;5,678\n", 'line 2: "1,234" may have decimals or a thousands'),
        ("a;b\nx;987\ny;5.678\n", 'line 3: "5.678" may have decimals'),
        ("\n ,\n", "is empty"),
        (b"%PDF\x00\x00\x08", "not a text file"),
    ],
)
def test_malformed_or_ambiguous_file_raises_with_cause(content, message):
    with pytest.raises(InputError, match=message):
        read_csv(content)


def test_decimal_setting_resolves_ambiguous_marks():
    assert read_csv("a;b\nx;1,234\n", decimal="comma")["b"][0] == 1.234
    assert read_csv("a;b\nx;1,234\n", decimal="point")["b"][0] == 1234


def test_formulas_are_escaped_and_round_trip():
    frame = pd.DataFrame({"=name": ["=1+1", "@x", "-y", "'=z", "plain"], "n": [-1.5, 2, 3, 4, 5]})
    written = serialize_table(frame)
    assert written == b"'=name,n\n'=1+1,-1.5\n'@x,2\n'-y,3\n''=z,4\nplain,5\n"
    pd.testing.assert_frame_equal(read_csv(written), frame)


STRINGS = st.text('xyz é;,"\n\t', max_size=5).map(lambda text: f"G{text}g")
NUMBERS = st.decimals(-(10**6), 10**6, places=4).map(str)


@given(st.data(), st.sampled_from(",;\t"), st.sampled_from(".,"), st.sampled_from(["\n", "\r\n"]))
def test_csv_writer_output_round_trips(data, delimiter, mark, newline):
    rows, column_types = (
        data.draw(st.integers(1, 6)),
        data.draw(st.lists(st.booleans(), min_size=2, max_size=5)),
    )
    columns = [
        data.draw(st.lists(NUMBERS if is_numeric else STRINGS, min_size=rows, max_size=rows))
        for is_numeric in column_types
    ]
    names, buffer = [f"c{index}" for index in range(len(column_types))], io.StringIO()
    cells = [[cell.replace(".", mark) for cell in row] for row in zip(*columns, strict=True)]
    csv.writer(buffer, delimiter=delimiter, lineterminator=newline).writerows([names, *cells])
    expected = [
        list(map(float, c)) if is_numeric else c
        for c, is_numeric in zip(columns, column_types, strict=True)
    ]
    assert read_csv(buffer.getvalue()).to_dict("list") == dict(zip(names, expected, strict=True))


@settings(max_examples=300)
@pytest.mark.parametrize("reader", [read_table, read_network, read_gmt])
@given(content=st.binary(max_size=30) | st.text('ab1.,;\t \n"#-e', max_size=40).map(str.encode))
def test_arbitrary_bytes_parse_or_raise_with_file_name(reader, content):
    try:
        result = reader(content, "odd.txt")
    except InputError as error:
        result = str(error)
    assert not isinstance(result, str) or result.startswith("odd.txt")
