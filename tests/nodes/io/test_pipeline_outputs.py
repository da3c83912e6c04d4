"""Simulated files in the layouts of quantifiers, portals and proteomics tools."""

import gzip

import numpy as np
import pandas as pd
import pytest

from cogloom.engine.errors import CogloomError, InputError
from cogloom.nodes.formats.gene_set_files import read_gmt
from cogloom.nodes.formats.network_files import read_network
from cogloom.nodes.io.file_inspection import inspect_file
from cogloom.workflows.api import Flow

SAMPLES, GENES = ["S1", "S2", "S3"], ["CD2", "SDS"]
VALUES = np.array([[10.5, 20], [30, 40.25], [50, 60]])
COUNTS = VALUES.astype(int)
TRANSCRIPTS = [f"ENST0000000000{number}.1" for number in (1, 2, 3)]


def format_rows(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    """Write `files`, and read `path` as a study does. A setting may name one of the files."""

    def read_table(files, path="data", **settings):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        settings = {name: tmp_path / x if x in files else x for name, x in settings.items()}
        flow = Flow()
        loop = flow.add("ForEach", items=flow.add("ListFiles", path=tmp_path / path)["paths"])
        samples = {"samples": settings.pop("samples")} if "samples" in settings else {}
        step = loop.body.add("TableReader", path=loop.body.name("item"), **settings)
        step = loop.body.add("ArrangeSamples", table=step["table"], **samples)
        loop.body.output(table=loop.body.add("MapGenes", table=step["table"])["table"])
        flow.output(table=loop["table"])
        return (
            flow.run(progress=False, workers=1)["table"]
            .drop(columns="iteration")
            .set_index("sample")
        )

    return read_table


def assert_values(frame, expected=VALUES, annotations=()):
    assert (frame.index.tolist(), frame.columns.tolist()) == (SAMPLES, [*annotations, *GENES])
    np.testing.assert_array_equal(frame[GENES], expected)


def format_salmon(ids, values):
    rows = ((name, 900, 700, 1.5, value) for name, value in zip(ids, values, strict=True))
    return format_rows(("Name", "Length", "EffectiveLength", "TPM", "NumReads"), *rows)


def format_kallisto(ids, values):
    rows = ((name, 900, 700, value, 1.5) for name, value in zip(ids, values, strict=True))
    return format_rows(("target_id", "length", "eff_length", "est_counts", "tpm"), *rows)


def format_rsem(ids, values, headings=("gene_id", "transcript_id(s)"), others=("T1", "T2")):
    rows = zip(ids, others, values, values[::-1], strict=True)
    return format_rows((*headings, "expected_count", "TPM"), *rows)


def split_first_gene(values):
    return [values[0] - 4, values[1], 4]


@pytest.mark.parametrize(
    ("template", "format_file"),
    [
        ("{}/quant.genes.sf", format_salmon),
        ("run/{}/salmon/quant.genes.sf", format_salmon),
        ("{}/abundance.tsv", format_kallisto),
        ("{}.genes.results", format_rsem),
        ("{0}/{0}.genes.results", format_rsem),
    ],
)
def test_quantifier_directory_is_one_data_set(read, template, format_file):
    files = {
        f"data/{template.format(x)}": format_file(GENES, VALUES[i]) for i, x in enumerate(SAMPLES)
    }
    assert_values(read(files | {"data/S1/aux_info/ambig_info.tsv": "a\tb\n1\t2\n"}))


MAPPINGS = {
    "tx2gene.tsv": format_rows(
        *zip(
            TRANSCRIPTS,
            ["ENSG00000000001", "ENSG00000000002", "ENSG00000000001"],
            [*GENES, "CD2"],
            strict=True,
        )
    ),
    "biomart.txt": format_rows(
        ("Gene name", "Transcript stable ID"),
        *zip([*GENES, "CD2"], (x[:-2] for x in TRANSCRIPTS), strict=True),
    ),
    "genes.gtf.gz": gzip.compress(
        "".join(
            f'1\tx\texon\t1\t9\t.\t+\t.\tgene_id "G"; transcript_id "{name}"; gene_name "{gene}";\n'
            for name, gene in zip(TRANSCRIPTS, [*GENES, "CD2"], strict=True)
        ).encode()
    ),
}


@pytest.mark.parametrize("mapping", MAPPINGS)
def test_transcripts_are_summed_to_genes(read, mapping):
    rows = list(map(split_first_gene, VALUES))
    files = {
        f"data/{x}/quant.sf": format_salmon(TRANSCRIPTS, rows[i]) for i, x in enumerate(SAMPLES)
    }
    files["data/S2/quant.sf"] = format_salmon(TRANSCRIPTS[::-1], rows[1][::-1])
    files["matrix.tsv"] = format_rows(("tx", *SAMPLES), *zip(TRANSCRIPTS, *rows, strict=True))
    files[mapping] = MAPPINGS[mapping]
    assert_values(read(files, transcript_genes=mapping))
    assert_values(read(files, "matrix.tsv", transcript_genes=mapping))


def test_rsem_isoforms_are_summed_by_their_own_gene_column(read):
    headings, genes = ("transcript_id", "gene_id"), [*GENES, "CD2"]
    files = {
        f"data/{name}.isoforms.results": format_rsem(
            TRANSCRIPTS, split_first_gene(row), headings, genes
        )
        for name, row in zip(SAMPLES, VALUES, strict=True)
    }
    assert_values(read(files))


def test_renamed_sample_directory_is_not_served_from_the_cache(read, tmp_path):
    read({f"data/{x}/quant.sf": format_salmon(GENES, VALUES[i]) for i, x in enumerate("ABC")})
    (tmp_path / "data/A").rename(tmp_path / "data/A2")
    assert read({}).index.tolist() == ["A2", "B", "C"]


@pytest.mark.parametrize(
    ("weights", "settings", "expected_weight"),
    [
        ((10, 5, 5), {}, 10),
        ((10, 9, 1), {}, 9),
        ((10, 1, 11), {}, 11),
        ((10, 1, 11), {"strand": "forward"}, 1),
    ],
)
def test_star_strand_follows_from_the_data(read, weights, settings, expected_weight):
    summary = ("N_unmapped", 9, 9, 9), ("N_noFeature", 3, 90000, 4)
    files = {"data/S1Log.final.out": "log", "data/S1SJ.out.tab": "1\t2\t3\n"}
    for name, row in zip(SAMPLES, COUNTS, strict=True):
        rows = zip(GENES, *np.outer(weights, row), strict=True)
        files[f"data/{name}ReadsPerGene.out.tab"] = format_rows(*summary, *rows)
    assert_values(read(files, **settings), expected_weight * COUNTS)


def test_gdc_download_is_joined_to_its_sample_sheet(read):
    suffix = ".rna_seq.augmented_star_gene_counts.tsv"
    header = "gene_id", "gene_name", "unstranded", "stranded_first", "stranded_second"
    rows = [(f"id-{name}", name + suffix, f"TCGA-ZZ-000{name[1]}") for name in SAMPLES]
    files = {"data/gdc_sample_sheet.tsv": format_rows(("File ID", "File Name", "Case ID"), *rows)}
    for name, (first, second) in zip(SAMPLES, COUNTS, strict=True):
        files[f"data/id-{name}/{name}{suffix}"] = "# gene-model: GENCODE v36\n" + format_rows(
            header,
            ("N_unmapped", "", 7, 7, 7),
            ("ENSG00000116824.5", "CD2", first, 1, 2),
            ("ENSG00000135094.11", "SDS", second, 1, 2),
            ("ENSG00000135094.11_PAR_Y", "SDS", 0, 0, 0),
        )
    assert_values(read(files), COUNTS, ["File ID", "Case ID"])


def test_single_quantifier_file_is_not_read_as_samples(read):
    with pytest.raises(CogloomError, match=r"one sample from Salmon.*directory"):
        read({"quant.sf": format_salmon(GENES, VALUES[0])}, "quant.sf")


ENSEMBL_IDS, SAMPLE_VALUES = (
    ["ENSG00000116824", "ENSG00000135094"],
    dict(zip(SAMPLES, VALUES, strict=True)),
)
MATRICES = {
    "annotations after": {
        "gene_id": ENSEMBL_IDS,
        **SAMPLE_VALUES,
        "gene_name": GENES,
        "gene_chr": [1, 12],
        "gene_start": [116754430, 113392445],
        "gene_length": 1500,
    },
    "annotations before": {
        "chr": [1, 12],
        "start_position": [7, 8],
        "gene": GENES,
        **SAMPLE_VALUES,
    },
    "genes last": {**SAMPLE_VALUES, "id": [0, 1], "Gene names": GENES},
    "cBioPortal": {"Hugo_Symbol": GENES, "Entrez_Gene_Id": [914, 10993], **SAMPLE_VALUES},
    "StringTie": {"gene_id": ["ENSG00000116824|CD2", "MSTRG.2|SDS"], **SAMPLE_VALUES},
    "several genes": {"gene": ["CD2;CD2B", "SDS"], **SAMPLE_VALUES},
    "statistics": {"gene": GENES, **SAMPLE_VALUES, "logFC_AvsB": -1, "t": 3, "adj.P.Val": 0.1},
    "counts beside FPKM": {
        "gene": GENES,
        **{f"{x}_fpkm": 1.5 for x in SAMPLES},
        **{f"{x}_count": v for x, v in SAMPLE_VALUES.items()},
    },
}


@pytest.mark.parametrize("columns", MATRICES.values(), ids=MATRICES)
def test_only_sample_columns_become_samples(read, columns):
    assert_values(read({"data": pd.DataFrame(columns).to_csv(index=False)}))


@pytest.mark.parametrize("prefix", ["", "LFQ intensity "])
def test_maxquant_gives_lfq_intensities_without_decoys(read, prefix):
    values = np.where(VALUES == 30, 0, VALUES)
    columns = {
        "Protein IDs": ["P06729", "P20132;B3KQ", "REV__Q1"],
        "Gene names": ["CD2", "SDS;SDSL", "X"],
    }
    columns |= {
        "Peptides": 8,
        "Score": 3.5,
        "Intensity": 9,
        **{f"Intensity {x}": 3 for x in SAMPLES},
    }
    columns |= {f"LFQ intensity {x}": [*row, 5] for x, row in zip(SAMPLES, values, strict=True)}
    columns |= {"Reverse": ["", "", "+"], "id": [0, 1, 2], "Oxidation (M) site IDs": [4, 5, 6]}
    sheet = format_rows(("sample", "class"), *((prefix + name, "pos") for name in SAMPLES))
    files = {"data": pd.DataFrame(columns).to_csv(sep="\t", index=False), "sheet": sheet}
    assert_values(read(files, samples="sheet"), np.where(VALUES == 30, np.nan, VALUES), ["class"])


def format_matrix(samples):
    return format_rows(("gene", *samples), *zip(GENES, *VALUES, strict=True))


@pytest.mark.parametrize("step", [1, -1])
def test_cbioportal_header_is_the_line_below_the_comments(read, step):
    rows = (
        ("#Patient Identifier", "Sample Identifier", "Estrogen Receptor"),
        ("#Patient", "Sample", "ER by IHC"),
        ("#STRING", "STRING", "STRING"),
        ("#1", 1, 1),
        ("PATIENT_ID", "SAMPLE_ID", "ER_STATUS"),
        *zip(["P0", "P0", "P1"], SAMPLES, ["pos", "pos", "neg"], strict=True),
    )
    sheet = format_rows(*(row[::step] for row in rows))
    frame = read({"data": format_matrix(SAMPLES), "sheet": sheet}, samples="sheet")
    assert_values(frame, annotations=["PATIENT_ID", "ER_STATUS"][::step])
    assert frame["PATIENT_ID"].tolist() == ["P0", "P0", "P1"]


@pytest.mark.parametrize(
    "suffix",
    [".fastq.gz", "_R1.fq.gz", "_S7_L001_R1_001.fastq.gz", "_1.fastq", ".markdup.sorted.bam"],
)
def test_sheet_ids_may_be_names_of_sequencing_files(read, suffix):
    sheet = format_rows(
        ("file", "class"), *((name + suffix, f"c{name[1]}") for name in SAMPLES[::-1])
    )
    frame = read({"data": format_matrix(SAMPLES), "sheet": sheet}, samples="sheet")
    assert frame["class"].tolist() == ["c1", "c2", "c3"]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (["TCGA-ZZ-0002", "TCGA-ZZ-0001"], ["b", "a", "b"]),
        (["TCGA-ZZ-0002-01", "TCGA-ZZ-0001-01", "TCGA-ZZ-0001-11"], ["b", "a", "c"]),
    ],
)
def test_tcga_barcodes_are_joined_at_the_level_of_the_sheet(read, keys, expected):
    ids = [f"TCGA.ZZ.{part}A.11R.A00Z.07" for part in ("0001.01", "0002.01", "0001.11")]
    sheet = format_rows(("barcode", "class"), *zip(keys, "abc", strict=False))
    frame = read({"data": format_matrix(ids), "sheet": sheet}, samples="sheet")
    assert frame["class"].tolist() == expected
    assert frame["patient"].tolist() == ["TCGA-ZZ-0001", "TCGA-ZZ-0002", "TCGA-ZZ-0001"]
    assert frame["sample_type"].tolist() == ["tumour", "tumour", "normal"]


def test_scaled_anndata_gives_its_unscaled_values(read, tmp_path):
    anndata = pytest.importorskip("anndata")
    data = anndata.AnnData(pd.DataFrame(VALUES, SAMPLES, GENES), layers={"counts": COUNTS})
    data.raw = data.copy()
    data.X = (VALUES - VALUES.mean(axis=0)) / VALUES.std(axis=0)
    data.write_h5ad(tmp_path / "data")
    assert_values(read({}))
    assert_values(read({}, layer="counts"), COUNTS)
    assert_values(read({}, layer="X"), data.X)
    with pytest.raises(CogloomError, match=r"layer.*X, raw, counts"):
        read({}, layer="spliced")


def test_anndata_before_version_0_7_is_read(read, tmp_path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "data", "w") as file:
        file["X"], file["uns/class_categories"] = VALUES, np.array([b"neg", b"pos"])
        file["obs"] = np.array(
            [*zip(SAMPLES, [1, 0, 1], strict=True)], [("index", "S8"), ("class", "i1")]
        )
        file["var"] = np.array([(gene,) for gene in GENES], [("index", "S8")])
    assert_values(frame := read({}), annotations=["class"])
    assert frame["class"].tolist() == ["pos", "neg", "pos"]


SETS = {"S0": ["CD2", "SDS", "TNF"], "S1": ["KIT", "ID3", "LCK"], "S2": ["AIP", "NCL", "FOS"]}
GMT_ROWS = [(key, "na", *genes) for key, genes in SETS.items()]
PAIRS = [(key, gene, 0.5) for key, genes in SETS.items() for gene in genes]
GENE_SET_FILES = {
    "sets.gmx": format_rows(*zip(*GMT_ROWS, strict=True)),
    "gmx.txt": format_rows(*zip(*GMT_ROWS, strict=True)),
    "no-description.gmt": format_rows(*((key, *genes) for key, genes in SETS.items())),
    "weights.gmt": format_rows(*((k, "", *(f"{x},1.0" for x in v)) for k, v in SETS.items())),
    "commas.gmt": format_rows(*((key, "na", ",".join(genes)) for key, genes in SETS.items())),
    "repeated.gmt": format_rows(*GMT_ROWS, GMT_ROWS[0]),
    "decoupler.tsv": format_rows(("source", "target", "weight"), *PAIRS),
    "no-header.tsv": format_rows(*PAIRS),
}


@pytest.mark.parametrize("name", GENE_SET_FILES)
def test_each_gene_set_format_gives_whole_sets(name):
    sets = read_gmt(GENE_SET_FILES[name].encode(), name)
    assert dict(zip(sets.ids, sets.members, strict=True)) == SETS


def test_gene_set_id_with_two_lists_of_genes_raises():
    with pytest.raises(InputError, match=r"line 4.*S0"):
        read_gmt(format_rows(*GMT_ROWS, ("S0", "na", "JUN")).encode(), "sets.gmt")


def test_string_locus_tags_lose_their_taxon_prefix():
    content = b"protein1 protein2 combined_score\n36329.PF3D7_02 36329.PF3D7_01 900\n"
    assert read_network(content, "links.txt").genes == ["PF3D7_01", "PF3D7_02"]


def test_few_estimated_counts_are_counts_because_their_reader_says_so(tmp_path):
    for name, row in zip(SAMPLES, VALUES, strict=True):
        (tmp_path / f"{name}.genes.results").write_text(format_rsem(GENES, row))
    assert inspect_file(str(tmp_path), {}).scale == "counts"
