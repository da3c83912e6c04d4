import pandas as pd
import pytest

from cogloom.nodes.tables.roles import P_ROLES, ColumnRole, find_role_columns, parse_heading

SPELLINGS = {
    "adjusted p": "padj|adj.P.Val|Adjusted P-value|adjusted_p|p_val_adj|pvals_adj|FDR|q-value|qval"
    "|P-value (BH corrected)|FDR step up|p.adjust|adj_pval|Bonferroni|-log10(padj)|FDR p-value",
    "p": "p|P.Value|pvalue|p_val|PValue|pvals|unadjusted p|Non-adjusted P|-log10(Pvalue)|Pr(>F)",
    "log fold change": "logFC|log2FoldChange|avg_logFC|avg_log2FC|logfoldchanges|log2(fold change)"
    "|Fold change (log2)|LFC|log2 ratio",
    "ratio": "FoldChange|FC|fold_change|Abundance Ratio|FC (abs)",
    "statistic": "t|stat|z-score|test_stat",
    "summary": "baseMean|lfcSE|AveExpr|logCPM|pct.1|B",
    "gene symbol": "Hugo_Symbol|Gene.symbol|external_gene_name|Gene names|PG.Genes",
    "gene id": "gene|gene_id|Entrez_Gene_Id|ensembl_gene_id|Protein IDs|ID_REF|target_id",
    "gene annotation": "gene_chr|start_position|gene_length|Strand|gene_biotype|Peptides",
    "sample id": "sample|SAMPLE_ID|Sample Identifier|geo_accession",
    "subject": "participant_id|PATIENT_ID|bcr_patient_barcode|donor|Mouse No.|PTID|cell line",
    "batch": "batch|sequencing_center|Plate ID|scan date",
}


@pytest.mark.parametrize("role", SPELLINGS)
@pytest.mark.parametrize("change_case", [str, str.upper, str.lower])
def test_each_spelling_has_its_role(role, change_case):
    roles = {name: parse_heading(change_case(name)) for name in SPELLINGS[role].split("|")}
    assert {name: x and x.role for name, x in roles.items()} == dict.fromkeys(roles, role)


@pytest.mark.parametrize("name", ["TP53", "donor_age", "Gene_KO_1", "WT_start", "P1", "FDXR"])
def test_genes_and_samples_have_no_role(name):
    assert parse_heading(name) is None


@pytest.mark.parametrize(
    ("name", "qualifier", "log_base"),
    [
        ("adj.P.Val.AvsC", "AvsC", None),
        ("KO_vs_WT_log2FoldChange", "KO_vs_WT", 2),
        ("-Log Student's T-test p-value KO_WT", "KO_WT", 10),
        ("padj_N_vs_T", "N_vs_T", None),
        ("-log2(p)", "", 2),
    ],
)
def test_a_heading_gives_its_contrast_and_logarithm(name, qualifier, log_base):
    heading = parse_heading(name)
    assert (heading.qualifier, heading.log_base) == (qualifier, log_base)


def test_values_confirm_a_role():
    frame = pd.DataFrame(
        {"gene name": ["tumor protein p53"], "gene": ["TP53"], "P": [17], "pval": 0.1, "FDR": 0.2}
    )
    assert find_role_columns(frame, *P_ROLES) == [4, 3]
    assert find_role_columns(frame, ColumnRole.GENE_SYMBOL, ColumnRole.GENE_ID) == [1]
