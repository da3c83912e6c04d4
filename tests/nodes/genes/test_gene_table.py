"""Result tables as tools write them. UP rises fourfold and DOWN falls fourfold in each."""

import numpy as np
import pytest

from cogloom.engine.errors import InputError
from cogloom.nodes.formats.readers import read_any_table
from cogloom.nodes.genes.compound_ids import extract_gene
from cogloom.nodes.genes.gene_table import list_contrasts, parse_gene_table


def read_frame(text, name="t.csv"):
    return read_any_table(text.replace("\\", "\n").encode(), name).frame


def parse(text, **settings):
    return parse_gene_table(read_frame(text), **settings)


TABLES = {
    "adjusted p": r"Gene,log2FC,P-value,Adjusted P-value\UP,2,1e-9,.01\DOWN,-2,1e-9,.1",
    "adjusted_p": r"gene,p,adjusted_p,log_fc\UP,1e-9,.01,2\DOWN,1e-9,.1,-2",
    "Seurat 3": r",p_val,avg_logFC,pct.1,pct.2,p_val_adj\UP,0,2,.5,.4,.01\DOWN,0,-2,.5,.4,.1",
    "scanpy": r"names,scores,logfoldchanges,pvals,pvals_adj\UP,9,2,0,.01\DOWN,-9,-2,0,.1",
    "sleuth": r"target_id,pval,qval,b,se_b\UP,0,.01,2,1\DOWN,0,.1,-2,1",
    "ratio": r"gene,FoldChange,padj\UP,4,.01\DOWN,.25,.1",
    "signed fold change": r"gene,Fold change,FDR step up\UP,4,.01\DOWN,-4,.1",
    "magnitude": r"gene,FC (abs),Regulation,p (Corr)\UP,4,up,.01\DOWN,4,down,.1",
    "log before ratio": r"gene,FC,logFC,FDR\UP,9,2,.01\DOWN,9,-2,.1",
    "-log10": r"ID,log2(fold change),-log10(Pvalue)\UP,2,2\DOWN,-2,1",
    "one suffix": r"gene,logFC_AvsB,pvalue_AvsB,padj\UP,2,0,.01\DOWN,-2,0,.1",
    "compound ids": r"gene_id,logFC,padj\ENSG00000116824|UP,2,.01\MSTRG.7|DOWN,-2,.1",
    "several genes": r"Gene.symbol,logFC,adj.P.Val\UP///MIR1234,2,.01\LOC1 /// DOWN,-2,.1",
}


@pytest.mark.parametrize("text", TABLES.values(), ids=TABLES)
def test_each_form_gives_the_same_values(text):
    table = parse(text)
    assert table.genes == ["UP", "DOWN"]
    np.testing.assert_allclose([table.change, table.p], [[2, -2], [0.01, 0.1]])


@pytest.mark.parametrize("heading", ["baseMean", "AveExpr", "FC (abs)", "weight"])
def test_unsigned_column_gives_no_direction(heading):
    assert np.isnan(parse(rf"gene,{heading},padj\A,223.6,.01\B,155.2,.1").change).all()


CONTRASTS = {
    "cluster": r"p_val_adj,avg_log2FC,cluster,gene\.01,2,A,G1\.1,1,A,G2\.5,-2,B,G1\.6,-1,B,G2",
    "tissue": r"gene,tissue,logFC,FDR\G1,A,2,.01\G1,B,-2,.5\G2,A,1,.1\G2,B,-1,.6",
    "suffixes": r"gene,logFC.A,adj.P.Val.A,logFC.B,adj.P.Val.B\G1,2,.01,-2,.5\G2,1,.1,-1,.6",
    "columns": r"gene,A_logFC,B_logFC,A_p,A_padj,B_p,B_padj\G1,2,-2,0,.01,0,.5\G2,1,-1,0,.1,0,.6",
}


@pytest.mark.parametrize("source", CONTRASTS)
def test_contrasts_are_never_merged(source):
    text = CONTRASTS[source]
    assert [contrast.name for contrast in list_contrasts(read_frame(text))] == ["A", "B"]
    with pytest.raises(InputError, match=rf"{source}.*contrast.*A, B"):
        parse(text)
    table = parse(text, contrast="B")
    assert (table.genes, [*table.change], [*table.p]) == (["G1", "G2"], [-2, -1], [0.5, 0.6])


def test_p_column_selects_the_fold_change_of_its_contrast():
    assert [*parse(CONTRASTS["suffixes"], p_column="adj.P.Val.B").change] == [-2, -1]


def test_outcome_labels_are_not_contrasts():
    text = r"gene,logFC,FDR,group\A,2,.01,Up\B,2,.01,Up\C,-2,.01,Down\D,-2,.01,Down"
    assert parse(text).genes == ["A", "B", "C", "D"]


def test_ambiguous_fold_change_lists_the_candidates():
    with pytest.raises(InputError, match=r"logFC_A.*logFC_B.*change_column"):
        parse(r"gene,logFC_A,logFC_B,FDR\G1,1,2,.1\G2,3,4,.2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (r"CD2\PDE1C\SDS", "list of genes"),
        (r"CD2,6.5\PDE1C,-3.5", "ranked list.*gsea"),
        (r"gene,a1,a2,a3\CD2,6,7,8\SDS,3,4,5", "expression values"),
    ],
)
def test_table_without_p_values_is_named(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


def test_advice_for_a_table_without_header_works():
    text = r"UP,202.7,2,0.3,6,1e-08,0.01\DOWN,276.9,-2,0.3,-6,1e-08,0.1"
    with pytest.raises(InputError, match="p_column=unnamed_7 and change_column=unnamed_3"):
        parse(text)
    table = parse(text, p_column="unnamed_7", change_column="unnamed_3")
    assert (table.genes, [*table.change], [*table.p]) == (["UP", "DOWN"], [2, -2], [0.01, 0.1])


def test_ranks_file_keeps_its_first_gene():
    frame = read_frame("# ranks\\CD2\t6\\SDS\t-3", "a.rnk")
    assert frame.to_dict("list") == {"gene": ["CD2", "SDS"], "score": [6, -3]}


@pytest.mark.parametrize(
    "name",
    [
        "ENSG00000116824.5_CD2",
        "CD2 (ENSG00000116824)",
        "gene-CD2|CD2",
        "CD2;CD2B",
        "ENST00000369478.4|ENSG00000116824.5|OTTHUMG01.1|OTTHUMT01.2|CD2-202|CD2|1565|protein_coding|",
    ],
)
def test_compound_id_gives_its_symbol(name):
    assert extract_gene(name) == "CD2"


@pytest.mark.parametrize(
    ("name", "expected"),
    [("GM2A;CD2", "GM2A"), ("Gm1234;Cd2", "Cd2"), ("MIRLET7B;CD2", "CD2"), ("MIR1;MIR2", "MIR1")],
)
def test_a_list_of_genes_gives_its_first_coding_gene(name, expected):
    assert extract_gene(name) == expected
