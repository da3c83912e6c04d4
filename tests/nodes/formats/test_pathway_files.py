import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogloom.engine.errors import InputError
from cogloom.nodes.formats.delimited import serialize_table
from cogloom.nodes.formats.pathways.collection import read_pathways
from cogloom.nodes.formats.readers import read_gene_names
from cogloom.nodes.genes.pathways import build_edge_table

from helpers.data import RecordingReporter
from helpers.pathway_files import (
    ASSOCIATIONS,
    EXPECTED,
    GPML,
    KGML,
    SBML,
    TABLE,
    get_symbol,
    make_zip,
)
from helpers.signalling import make_pathway, random_pathways

FORMATS = {
    "t1": {"edges.tsv": TABLE},
    "hsa04999": {"a.kgml": KGML},
    "WP9999": {"b.gpml": GPML},
    "P99999": {"c.xml": SBML, "SequenceAssociationPathway3.6.txt": ASSOCIATIONS},
}
ALL_FILES = {name: text for files in FORMATS.values() for name, text in files.items()}


def read_files(files, names=get_symbol, **options):
    contents = {name: c.encode() if isinstance(c, str) else c for name, c in files.items()}
    return read_pathways(contents, names, **options).pathways


def get_error_message(files, **options):
    with pytest.raises(InputError) as caught:
        read_files(files, **options)
    return str(caught.value)


@pytest.mark.parametrize("pathway_id", FORMATS)
def test_every_format_gives_the_same_graph(pathway_id):
    assert read_files(FORMATS[pathway_id]) == [(pathway_id, "Synthetic", *EXPECTED)]


def test_directory_zip_and_gzip_inputs_are_equivalent():
    reporter = RecordingReporter()
    expected = read_files(
        ALL_FILES | {"README.txt": "Some words.", "x.png": b"\x89"}, reporter=reporter
    )
    assert [parsed.id for parsed in expected] == sorted(FORMATS)
    assert "hold no pathways: README.txt, x.png" in reporter.notes
    nested = {f"deep/{name}": text for name, text in ALL_FILES.items()}
    archive = make_zip(nested | {"__MACOSX/._a.kgml": "\0"})
    assert read_files({"all.zip": archive}) == expected
    assert read_files({"all.zip": archive, "copy.kgml": KGML}) == expected
    assert (
        read_files({f"{n}.gz": gzip.compress(t.encode()) for n, t in ALL_FILES.items()}) == expected
    )


def test_identifiers_are_kept_without_a_symbol_lookup():
    assert read_files(FORMATS["hsa04999"], None)[0].genes[:2] == ["207", "208"]
    assert read_files(FORMATS["P99999"], None, organism="mouse")[0].genes[0] == "MOUSE1"
    assert read_files(FORMATS["WP9999"], None)[0].genes == ["AKT1", "AKT2", "MDM2", "PI3K", "p53"]


def test_gpml_2021_is_parsed():
    nodes = "".join(
        f'<DataNode elementId="{n}" textLabel="?" type="Protein" {group}>'
        f'<Xref identifier="{n}" dataSource="ncbigene"/></DataNode>'
        for n, group in [(207, 'groupRef="g"'), (208, 'groupRef="g"'), (4193, ""), (7157, "")]
    )
    lines = "".join(
        f'<Interaction><Waypoints><Point elementRef="{a}"/>'
        f'<Point elementRef="{b}" arrowHead="{head}"/></Waypoints></Interaction>'
        for a, b, head in [
            ("g", 4193, "Directed"),
            (4193, 7157, "Inhibition"),
            (7157, "g", "Undirected"),
        ]
    )
    text = f'<Pathway title="New">{nodes}{lines}<Group elementId="g"/></Pathway>'
    assert read_files({"WP1.gpml": text}) == [
        ("WP1", "New", *make_pathway("", "AKT1|AKT2>MDM2 MDM2-TP53")[2:])
    ]


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace("\t", ";").replace("\n", "\r\n"),
        "\ufeffMy pathways\n\n" + TABLE.replace("\t", ",") + ",,,,\n",
        TABLE.replace("pathway_id", "Pathway ID").replace("source", "SOURCE"),
        TABLE.replace("+1", "Activation").replace("-1", "\N{MINUS SIGN}1").replace("|", " | "),
        TABLE.replace("+1", "1.0") + TABLE.splitlines()[1],
    ],
)
def test_edge_table_formatting_variants_are_equivalent(text):
    assert read_files({"edges.csv": text}) == read_files(FORMATS["t1"])


@given(st.lists(random_pathways(), min_size=1, max_size=3))
def test_edge_table_round_trips(parsed):
    pathways = [make_pathway("empty", ""), *(p._replace(id=f"p{n}") for n, p in enumerate(parsed))]
    assert read_files({"edges.tsv": serialize_table(build_edge_table(pathways), "\t")}) == pathways


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"e.tsv": TABLE.replace("-1", "0")}, 'e.tsv, row 3: "0" is not a sign'),
        ({"e.tsv": TABLE.replace("TP53", "")}, "e.tsv, row 3 lacks"),
        ({"e.tsv": TABLE.replace("sign", "kind")}, "e.tsv lacks sign"),
        ({"a.kgml": KGML[:-30]}, "a.kgml is not well-formed XML: "),
        ({"a.xml": "<html><body/></html>"}, "begins with <html>"),
        ({"a.kgml": KGML, "b.kgml": KGML.replace("repression", "activation")}, "a.kgml and b.kgml"),
        ({"c.xml": SBML}, "SequenceAssociationPathway"),
        ({"all.zip": make_zip(ALL_FILES)[:-99]}, "all.zip is not a valid zip file"),
        ({"big.zip": make_zip({f"{n}.xml": bytes(2**23) for n in range(9)})}, "limit"),
        ({"sets.gmt": "a\tA\tTP53"}, "no pathways with activations"),
        ({}, "there are no pathways"),
    ],
)
def test_invalid_file_raises_with_name_and_cause(files, message):
    assert message in get_error_message(files)


def test_external_entities_and_entity_expansion_are_rejected(tmp_path):
    (tmp_path / "secret.txt").write_text("the secret")
    (tmp_path / "outer.dtd").write_text('<!ENTITY e "the secret">')
    nested_entities = "".join(f'<!ENTITY l{n + 1} "{f"&l{n};" * 10}">' for n in range(10))
    for declaration in (
        f'[<!ENTITY e SYSTEM "{(tmp_path / "secret.txt").as_uri()}">]',
        f'SYSTEM "{(tmp_path / "outer.dtd").as_uri()}"',
        f'[<!ENTITY l0 "ha">{nested_entities}<!ENTITY e "&l10;">]',
    ):
        message = get_error_message(
            {"a.kgml": f"<!DOCTYPE pathway {declaration}><pathway>&e;</pathway>"}
        )
        assert "a.kgml is not well-formed XML" in message
        assert "the secret" not in message


@given(st.sampled_from(sorted(ALL_FILES)), st.integers(0, 3000), st.integers(1, 60))
def test_corrupt_file_is_parsed_or_raises_input_error(name, start, length):
    text = ALL_FILES[name]
    start %= len(text)
    try:
        parsed = read_files(ALL_FILES | {name: text[:start] + text[start + length :]})
    except InputError:
        return
    assert all(max(edge[:2]) < len(item.nodes) for item in parsed for edge in item.edges)


@pytest.mark.parametrize(
    ("directory", "table"), [("kgml", "kegg"), ("gpml", "wikipathways"), ("sbml", "panther")]
)
def test_real_files_agree_with_an_independent_conversion(shared, directory, table):
    def collect_links(pathways, ids):
        return {
            (item.id, a, b, sign)
            for item in pathways
            if item.id in ids
            for source, target, sign in item.edges
            for a in item.nodes[source]
            for b in item.nodes[target]
        }

    names = read_gene_names((shared / "data/hgnc.tsv.gz").read_bytes(), "hgnc.tsv.gz").get_symbol
    root = shared / "data/pathways"
    files = {f.name: f.read_bytes() for f in (root / directory).iterdir() if f.suffix != ".zip"}
    actual, expected = (
        read_files(files, names),
        read_files({"t.tsv": (root / f"{table}.tsv").read_bytes()}, None),
    )
    actual, expected = (
        collect_links(side, {item.id for item in actual}) for side in (actual, expected)
    )
    assert len(actual & expected) / len(actual | expected) > 0.95
