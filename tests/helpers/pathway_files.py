"""One synthetic pathway in each format: PIK3CA -> (lipid) -> AKT1|AKT2 -> MDM2 -| TP53."""

import io
import zipfile

from helpers.signalling import make_pathway

EXPECTED = make_pathway("any", "PIK3CA>AKT1|AKT2 AKT1|AKT2>MDM2 MDM2-TP53")[2:]
GENES = {
    "AKT1": ("207", "P31749"),
    "AKT2": ("208", "P31751"),
    "MDM2": ("4193", "Q00987"),
    "PIK3CA": ("5290", "P42336"),
    "TP53": ("7157", "P04637"),
}
get_symbol = {name: gene for gene, ids in GENES.items() for name in (gene, *ids)}.get

TABLE = """pathway_id\tpathway_name\tsource\ttarget\tsign
t1\tSynthetic\tPIK3CA\tAKT2|AKT1\t+1
t1\tSynthetic\tAKT1|AKT2\tMDM2\t+1
t1\tSynthetic\tMDM2\tTP53\t-1
"""


def _format_relation(source, target, type_name):
    return f'<relation entry1="{source}" entry2="{target}"><subtype name="{type_name}"/></relation>'


KGML = f"""<?xml version="1.0"?>
<!DOCTYPE pathway SYSTEM "KGML_v0.7.2_.dtd">
<pathway name="path:hsa04999" title="Synthetic">
<entry id="1" name="hsa:5290" type="gene"/><entry id="2" name="cpd:C05981" type="compound"/>
<entry id="3" name="hsa:207" type="gene"/><entry id="4" name="hsa:208 hsa:999999" type="gene"/>
<entry id="5" name="undefined" type="group"><component id="3"/><component id="4"/></entry>
<entry id="6" name="hsa:4193" type="gene"/><entry id="7" name="hsa:7157" type="gene"/>
<entry id="8" name="cpd:C00002" type="compound"/><entry id="9" name="path:hsa04110" type="map"/>
{_format_relation(1, 2, "inhibition")}
{_format_relation(2, 5, "inhibition")}
{_format_relation(5, 6, "expression")}
{_format_relation(6, 7, "repression")}
{_format_relation(1, 7, "binding/association")}
{_format_relation(7, 8, "activation")}
{_format_relation(8, 1, "activation")}
{_format_relation(7, 9, "activation")}
</pathway>"""


def _format_node(element_id, label, type_name="GeneProduct", database="", identifier="", extra=""):
    reference = f'<Xref Database="{database}" ID="{identifier}"/>'
    attributes = f'GraphId="{element_id}" TextLabel="{label}" Type="{type_name}" {extra}'
    return f"<DataNode {attributes}>{reference}</DataNode>"


def _format_line(start, end, head="", tail="", extra=""):
    points = '<Point GraphRef="{}" ArrowHead="{}"/>' * 2
    graphics = points.format(start, tail, end, head) + extra
    return f"<Interaction><Graphics>{graphics}</Graphics></Interaction>"


GPML = f"""<Pathway xmlns="http://pathvisio.org/GPML/2013a" Name="Synthetic" Version="WP9999_r1">
{_format_node("a", "PI3K", "Protein", "Uniprot-TrEMBL", "P42336")}
{_format_node("f", "p53", "Protein", "Entrez Gene", "7157")}
{_format_node("b", "PIP2", "Metabolite")}
{_format_node("c", "PIP3", "Metabolite", "PubChem-compound", "207")}
{_format_node("d1", "AKT1", extra='GroupRef="g"')}
{_format_node("d2", "AKT2", extra='GroupRef="g"')}
{_format_node("e", "MDM2")}
<Group GroupId="g" GraphId="akt"/><State GraphId="phospho" GraphRef="e"/>
{_format_line("b", "c", "mim-conversion", extra='<Anchor GraphId="x"/>')}
{_format_line("a", "x", "mim-catalysis")}
{_format_line("c", "akt", "Arrow")}
{_format_line("akt", "phospho", "mim-stimulation")}
{_format_line("f", "e", tail="TBar")}
{_format_line("a", "f", "mim-binding")}
{_format_line("a", "e", "Arrow", "Arrow")}
{_format_line("", "a", "Arrow")}
</Pathway>"""


def _format_species(element_id, accession, type_name="PROTEIN", name=""):
    notes = f'<notes><html xmlns="x"><body>Long Name: x\n{accession}</body></html></notes>'
    identity = f"<c:class>{type_name}</c:class><c:name>{name}</c:name>"
    annotation = f"<annotation><c:speciesIdentity>{identity}</c:speciesIdentity></annotation>"
    return f'<species id="{element_id}">{notes}{annotation}</species>'


def _format_reaction(
    reactant, product, modifier="", effect="CATALYSIS", type_name="STATE_TRANSITION"
):
    return f"""<reaction><annotation><c:reactionType>{type_name}</c:reactionType>
    <c:modification modifiers="{modifier}" type="{effect}"/></annotation>
    <listOfReactants><speciesReference species="{reactant}"/></listOfReactants>
    <listOfProducts><speciesReference species="{product}"/></listOfProducts></reaction>"""


SBML = f"""<sbml xmlns="http://www.sbml.org/sbml/level2" xmlns:c="celldesigner">
<model id="Synthetic">
{_format_species("s1", "Accession:  P90001")}
{_format_species("s4", "Accession:  P90004")}
{_format_species("s2", "Heterodimer Member Info:  a#PROTEIN#a#P90002##;b#PROTEIN#b#P90003##")}
{_format_species("s5", "Accession:  P90005")}
{_format_species("s6", "Accession:  P90005")}
{_format_species("m1", "", "SIMPLE_MOLECULE", "ATP")}
{_format_species("m2", "", "SIMPLE_MOLECULE", "PIP_sub_3")}
{_format_species("m3", "", "SIMPLE_MOLECULE", "PIP3")}
{_format_reaction("m1", "m2", "s1")}
{_format_reaction("s2", "s2", "m3")}
{_format_reaction("s4", "m1")}
{_format_reaction("s2", "s4", type_name="TRANSCRIPTIONAL_ACTIVATION")}
{_format_reaction("s5", "s6", "s4", "INHIBITION")}
</model></sbml>"""

ASSOCIATIONS = "".join(
    f"P99999\tSynthetic\tP9000{number}\tx\t{organism}|HGNC=1|UniProtKB={protein}\tx\n"
    for number, gene in enumerate(["PIK3CA", "AKT1", "AKT2", "MDM2", "TP53"], 1)
    for organism, protein in (("HUMAN", GENES[gene][1]), ("MOUSE", f"MOUSE{number}"))
)


def make_zip(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()
