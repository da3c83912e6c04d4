"""Small synthetic files in the supported formats."""

import csv
import gzip
import io

import xlsxwriter

from cogloom.nodes.formats.readers import read_any_table

SERIES = """\
!Series_title\t"A synthetic series"
!Series_platform_id\t"GPL1"

!Sample_title\t"first"\t"second"\t"third"
!Sample_geo_accession\t"GSM1"\t"GSM2"\t"GSM3"
!Sample_characteristics_ch1\t"disease state: ill"\t"Disease State:well"\t"crp: 7"
!Sample_characteristics_ch1\t"crp: 5"\t"crp: 6"\t"disease state: ill, très"
!Sample_description\t"a"\t"b"\t"c"
!Sample_data_row_count\t"3"\t"3"\t"3"
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"
"1_at"\t1.5\t2.5\t3.5
"2_at"\t10\tnull\t30
"3_at"\t4.25\t5\t6
!series_matrix_table_end
"""
DATA_SET = """\
^DATASET = GDS1
!dataset_platform = GPL1
!dataset_platform_organism = Homo sapiens
^SUBSET = GDS1_1
!subset_description = ill
!subset_sample_id = GSM3,GSM1
!subset_type = disease state
^SUBSET = GDS1_2
!subset_description = well
!subset_sample_id = GSM2
!subset_type = disease state
^DATASET = GDS1
#ID_REF = Platform reference identifier
!dataset_table_begin
ID_REF\tIDENTIFIER\tGSM1\tGSM2\tGSM3
1_at\tTP53\t1.5\t2.5\t3.5
2_at\t--Control\t10\tnull\t30
3_at\tATM\t4.25\t5\t6
!dataset_table_end
"""
PLATFORM = """\
^PLATFORM = GPL1
!Platform_data_row_count = 3
!platform_table_begin
ID\tTitle\tGene Symbol
1_at\t"p53 and more\tTP53
2_at\t5' end\tA /// B
3_at
!platform_table_end
"""
GCT = """\
#1.3
3\t3\t1\t1
id\tgene_symbol\tGSM1\tGSM2\tGSM3
disease state\tna\till\twell\t-666
1_at\tTP53\t1.5\t2.5\t3.5
2_at\t-666\t10\tNA\t30
3_at\tATM\t4.25\t5\t6
"""
NAMES = """\
symbol\talias_symbols\tprevious_symbols\tentrez_id\tensembl_gene_id\tuniprot_ids
TP53\tp53|LFS1\t\t7157\tENSG00000141510\tP04637
MDM2\tSHARED|ATM\t\t4193\tENSG00000135679\tQ00987
ATM\tSHARED|SEPT1\tATA\t472\tENSG00000149311\tQ13315
SEPTIN1\t\tSEPT1\t1731\tENSG00000180096\tQ8WYJ6
"""


def read_content(content, name="t.txt", **options):
    return read_any_table(
        content if isinstance(content, bytes) else content.encode(), name, **options
    )


def split_cells(text):
    return [[cell.strip('"') for cell in line.split("\t")] for line in text.splitlines()]


def make_workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "d-mmm"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def _parse_number(cell):
    try:
        return float(cell)
    except ValueError:
        return cell


def _export_from_spreadsheet(text, delimiter, mark="."):
    rows, buffer = split_cells(text), io.StringIO()
    width = max(map(len, rows))
    for row in rows:
        cells = [c.replace(".", mark) if isinstance(_parse_number(c), float) else c for c in row]
        csv.writer(buffer, delimiter=delimiter).writerow(cells + [""] * (width - len(row)))
    return buffer.getvalue()


FILE_VARIANTS = {
    "Windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": lambda text: text.replace("\n", "\r").encode(),
    "with a byte order mark": lambda text: text.encode("utf-8-sig"),
    "Unicode text": lambda text: _export_from_spreadsheet(text, "\t").encode("utf-16"),
    "CSV": lambda text: _export_from_spreadsheet(text, ",").encode(),
    "German CSV": lambda text: _export_from_spreadsheet(text, ";", ",").encode("cp1252"),
    "empty lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "no last line feed": lambda text: text.rstrip("\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "workbook": lambda text: make_workbook(
        one=[[*map(_parse_number, row)] for row in split_cells(text)]
    ),
}
"""Functions that save tab-separated text the way other programs do."""
