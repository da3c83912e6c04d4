import pandas as pd
import pytest

from cogloom.nodes.report.values import Report, Summary, TableBlock
from cogloom.nodes.tables.values import Table

from helpers import results


def make_report(tone):
    columns = {
        "pathway_name": ["P", "Q"],
        "frequency": [1, 0.25],
        "genes": ["GENE1, GENE2", "GENE3"],
    }
    headings, data = {"frequency": "Frequency"}, results.make_dataset(6, 5)
    block = TableBlock("Pathways", "", Table(pd.DataFrame(columns)), headings, data=data)
    return Report([Summary("The verdict.", tone, []), block])


@pytest.mark.parametrize(
    ("tone", "title"), [("positive", "Pathways"), ("negative", "Pathways (not findings)")]
)
def test_a_section_ranks_its_pathways_and_draws_their_genes(tone, title):
    report = Report.stack([make_report("inconclusive"), make_report(tone)], ["a", "b"], "dataset")
    _, section = report.get_sections()
    assert (section.labels, section.summary.tone) == (("b",), tone)
    ranking = section.ranking
    assert (ranking.title, ranking.names, ranking.scores) == (title, ["P", "Q"], ["1", "0.25"])
    assert ranking.members == [["GENE1", "GENE2"], ["GENE3"]]
    assert sorted(ranking.plot_members(0).plot.marks[0].rows.names) == ["GENE1", "GENE2"]
