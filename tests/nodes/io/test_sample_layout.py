import gzip

import pytest

from cogloom.engine.errors import InputError
from cogloom.nodes.expression.conversion import choose_classes
from cogloom.nodes.io.count_files import read_count_directory
from cogloom.nodes.io.file_listing import has_one_file_per_sample
from cogloom.nodes.io.sample_layout import arrange_samples

from helpers.data import RecordingReporter
from helpers.files import FILE_VARIANTS, read_content
from helpers.project import make_node

SHEET = "sample\tclass\tcrp\ns3\tneg\t3\ns1\tpos\t1\ns4\tneg\t4\ns2\tpos\t2\n"
BY_GENE = "gene\ts1\ts2\ts3\ts4\nA\t1.5\t2\t3\t4\nB\t5\t6\t7\t8\n"
BY_SAMPLE = "id\tA\tB\ns1\t1.5\t5\ns2\t2\t6\ns3\t3\t7\ns4\t4\t8\n"
EXPECTED = (["A", "B"], [[1.5, 5], [2, 6], [3, 7], [4, 8]], [True, True, False, False])


def load_data_set(content, sheet=None, **options):
    table = arrange_samples(
        read_content(content), sheet=sheet and read_content(sheet, "sheet.csv"), **options
    )
    data = choose_classes(table.frame, known_annotations=table.annotations)
    return data.expression.genes, data.expression.values.tolist(), data.is_positive.tolist()


def rename_samples(*names):
    return BY_GENE.replace("s1\ts2\ts3\ts4", "\t".join(names))


LAYOUTS = {
    "genes in rows": (BY_GENE, SHEET),
    "samples in rows": (BY_SAMPLE, SHEET),
    "no heading for the genes": (BY_GENE.replace("gene\t", ""), SHEET),
    "numbered rows": ("\t" + BY_GENE.replace("\nA", "\n1\tA").replace("\nB", "\n2\tB"), SHEET),
    "the genes last": ("s1,s2,s3,s4,gene\n1.5,2,3,4,A\n5,6,7,8,B\n", SHEET),
    "a row of classes": (BY_GENE + "Class\tpos\tpos\tneg\tneg\nage\t1\t2\t3\t4\n", None),
    "classes as headings": (rename_samples("pos", "pos", "neg", "neg"), None),
    "classes above blocks": ("\tpos\t\tneg\t\n" + BY_GENE, None),
    "a CLS file": (BY_GENE, "4 2 1\n# pos neg\npos pos neg neg\n"),
    "featureCounts": (
        "# Program:featureCounts\nGeneid\tChr\tLength\t/a/s1.bam\t/a/s2.bam\t/a/s3.bam\t/a/s4.bam\n"
        "A\t1;1\t900\t1.5\t2\t3\t4\nB\t2\t800\t5\t6\t7\t8\n",
        SHEET,
    ),
    "HTSeq's summary rows": (BY_GENE + "__no_feature\t9\t9\t9\t9\n", SHEET),
    "names that R changed": (
        rename_samples("X1.s", "X2.s", "X3.s", "X4.s"),
        SHEET.replace("s1", "1-s").replace("s2", "2-s").replace("s3", "3-s").replace("s4", "4 S"),
    ),
    "longer names": (rename_samples("s1_L001", "s2_L001", "s3_L002", "s4_L002"), SHEET),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_give_the_same_data_set(layout):
    assert load_data_set(*LAYOUTS[layout]) == EXPECTED


@pytest.mark.parametrize("variant", FILE_VARIANTS)
@pytest.mark.parametrize("layout", ["genes in rows", "a row of classes", "classes above blocks"])
def test_file_variants_give_the_same_data_set(layout, variant):
    assert (
        load_data_set(*(text and FILE_VARIANTS[variant](text) for text in LAYOUTS[layout]))
        == EXPECTED
    )


def test_layout_setting_overrides_detection():
    assert len(arrange_samples(read_content(BY_GENE), layout="rows").frame) == 2
    assert len(arrange_samples(read_content(BY_SAMPLE), layout="columns").frame) == 2


def test_sample_missing_from_sheet_is_excluded():
    reporter = RecordingReporter()
    _, values, _ = load_data_set(BY_GENE, SHEET.replace("s2\t", "s20\t"), reporter=reporter)
    assert values == [[1.5, 5], [3, 7], [4, 8]]
    assert 'only 3 of 4 samples matched by "sample". Unmatched: s2' in reporter.warnings


def test_sheet_column_does_not_shadow_a_gene():
    assert load_data_set(BY_GENE.replace("\nB", "\nCRP"), SHEET)[:2] == (["A", "CRP"], EXPECTED[1])


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (SHEET.replace("\ns", "\nt"), "names none of the samples.*s1, s2, s3.*t3, t1, t4"),
        ("class\npos\npos\nneg\nneg\n", "names none of the samples"),
        (SHEET + "s1\tneg\t1\n", "conflicting rows for s1"),
        ("a\tb\ns1\ts2\ns2\ts1\ns3\ts4\ns4\ts3\n", 'in both "a" and "b"'),
        ("3 2 1\n# pos neg\npos pos neg\n", "has 3 labels, but t.txt has 4 samples"),
    ],
)
def test_ambiguous_or_mismatched_sheet_is_rejected(sheet, message):
    with pytest.raises(InputError, match=message):
        load_data_set(BY_GENE, sheet)


def make_count_file(sample, order=(0, 1)):
    rows = [f"A\t{sample}\n", f"B\t{sample + 4}\n"]
    return "".join([*(rows[index] for index in order), "__ambiguous\t99\n"]).encode()


COUNT_FILES = {f"s{n}.htseq.counts": make_count_file(n) for n in (1, 2, 3)} | {
    "s4.counts.gz": gzip.compress(make_count_file(4, (1, 0))),
    "README.md": b"# Counts",
}


def read_counts(files):
    return read_count_directory(files, files.__getitem__, "counts")


def test_count_directory_is_joined_by_gene_and_to_its_sheet():
    table = read_counts(COUNT_FILES | {"design.txt": SHEET.encode()})
    assert table.frame.to_dict("list") == {
        "sample": ["s1", "s2", "s3", "s4"],
        "class": ["pos", "pos", "neg", "neg"],
        "crp": ["1", "2", "3", "4"],
        "A": [1, 2, 3, 4],
        "B": [5, 6, 7, 8],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"A\t1\n", "s2.htseq.counts lacks 2 genes .*: B"),
        (b"A\t1\nB\tx\n__ambiguous\t9\n", 's2.htseq.counts, row 2: .* holds "x"'),
        (b"A\t1\nB\t2\n__ambig", "s2.htseq.counts, line 3: has 1 cell"),
    ],
)
def test_invalid_count_file_raises(content, message):
    with pytest.raises(InputError, match=message):
        read_counts(COUNT_FILES | {"s2.htseq.counts": content})


def test_count_directory_is_one_data_set(project):
    files = [project.write_file(f"counts/{name}", content) for name, content in COUNT_FILES.items()]
    studies = [project.write_file(f"studies/{name}.tsv", BY_GENE) for name in "ab"]
    assert has_one_file_per_sample(files[0].parent, files)
    assert not has_one_file_per_sample(studies[0].parent, studies)

    project.write_file("sheet.tsv", SHEET)
    reader = {"use": "read-data", "settings": {"path": "counts", "samples": "sheet.tsv"}}
    project.write_workflow(
        {"files": make_node("ListFiles", path="counts"), "read": reader},
        {"paths": "files.paths", "data": "read.data"},
    )
    outputs = project.run().outputs
    assert outputs["paths"] == [project.directory / "counts"]
    assert outputs["data"].class_counts() == '2 "pos" and 2 "neg"'


def test_single_sample_without_class_is_read(project):
    project.write_file("new.txt", "A\t1023\nB\t63.5\n")
    project.write_workflow(
        {"read": {"use": "read-samples", "settings": {"path": "new.txt"}}},
        {"new": "read.expression"},
    )
    new = project.run().outputs["new"]
    assert (new.samples, new.genes, new.values[0, 0]) == (["new"], ["A", "B"], 10)
