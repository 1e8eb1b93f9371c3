"""Which columns of an edge list are its ends and its weights, and what its rows add up to."""

import gzip

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

PATH = {("1", "2"): 1, ("2", "3"): 1}
WEIGHTED = {("1", "2"): 0.5, ("2", "3"): 4}
ENDS = "--source-column", "--target-column"


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ('"from" "to"\n"1" 11 12\n"2" 12 13\n', {("11", "12"): 1, ("12", "13"): 1}),
        ("id,node1,node2,weight\n101,1,2,0.5\n102,2,3,4\n", WEIGHTED),
        (",a,b\n0,1,2\n1,2,3\n", PATH),
        ("Unnamed: 0,a,b,weight\n7,1,2,0.5\n9,2,3,4\n", WEIGHTED),
        (",0,1\n0,1,2\n1,2,3\n2,1,2\n", PATH),
        ("weight,a,b\n0.5,1,2\n4,2,3\n", WEIGHTED),
        ("source_type,source,target,target_type\nx,1,2,y\nx,2,3,y\n", PATH),
        ("user1,user2,valid_from,valid_to,weight\n1,2,5,6,0.5\n2,3,6,7,4\n", WEIGHTED),
        ("#weight,from,to\n0.5,1,2\n4,2,3\n", WEIGHTED),
        ("# id source target\n7 1 2\n8 2 3\n", PATH),
        ("# src,dst,cost\n1,2,0.5\n2,3,4\n", WEIGHTED),
        ("1 2 {'weight': 0.5}\n2 3 {'colour': 'a b', 'weight': np.int64(4)}\n", WEIGHTED),
        ("1 2 {}\n2 3 {}\n", PATH),
        ("1,2,{}\n2,3,{'weight': 4}\n", {("1", "2"): 1, ("2", "3"): 4}),
        # Neo4j's import format and Gephi's spreadsheets, as their manuals lay them out.
        (':START_ID,role,:END_ID,:TYPE\n1,"Neo",2,ACTED_IN\n2,"Trinity",3,ACTED_IN\n', PATH),
        (":START_ID(P),weight:float,:END_ID(P)\n1,0.5,2\n2,4,3\n", WEIGHTED),
        ('Source;Target;Label\n1;2;"Edge from 1 to 2"\n3;2;"Edge from 3 to 2"\n', PATH),
        ("Source,Target,Type,Id\n1,2,Directed,0\n2,3,Directed,1\n", PATH),
        (
            "Source,Target,Type,Id,Label,timeset,Weight\n1,2,Mixed,0,,,0.5\n2,3,Mixed,1,,,4\n",
            WEIGHTED,
        ),
        (";1;2;3\n1;0;1;0\n2;1;0;1\n3;0;0;0\n", PATH),
    ],
)
def test_layouts_that_say_what_they_are(graph, text, edges):
    done = graph(text)
    assert done.edges == edges
    assert done.warnings == ""


@pytest.mark.parametrize(
    ("text", "source", "target"),
    [
        ("1 pp 2\n2 pp 3\n", 1, 3),
        ("id,a,b\n1,1,2\n2,2,3\n", "a", "b"),
        ("year,author,coauthor\n2020,1,2\n2021,2,3\n", "author", "coauthor"),
        ("x,relation,y\n1,likes,2\n2,knows,3\n", "x", "y"),
        ("".join(f"{k},{1 + k % 2},{2 + k % 2}\n" for k in range(12)), 2, 3),
    ],
)
def test_open_ends_are_refused_whatever_is_said_of_the_weights(graph, text, source, target):
    graph(text).refused(*ENDS)
    graph(text, "--unweighted").refused(*ENDS)
    assert graph(text, f"{ENDS[0]} {source} {ENDS[1]} {target} --unweighted").edges == PATH


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("1 2 1 1600000000\n2 3 1 1600000005\n", "--weight-column 3"),
        ("1 2 friend\n2 3 foe\n", ""),
        ("user,friend,plays\n1,2,70\n2,3,80\n", "--unweighted"),
        ("x,y,z\n9,1,2\n9,2,3\n", "--source-column y --weight-column x --unweighted"),
    ],
)
def test_flags_that_leave_no_doubt(graph, text, flags):
    assert graph(text, flags).edges == PATH


@pytest.mark.parametrize(
    ("text", "empty"),
    [
        ("source,target,weight\n,1,2\n,2,3\n", "source"),
        ("from,to,year\n1,,2\n2,,3\n", "to"),
        ("node1,node2,weight\n1,,2\n2,,3\n", "node2"),
    ],
)
def test_no_column_stands_in_for_an_empty_end(graph, text, empty):
    graph(text).refused(f"column {empty!r} is empty", *ENDS)


def test_empty_columns_named_like_ends_hide_no_others(graph):
    assert graph("a,b,source,target\n1,2,,\n2,3,,\n", "--unweighted").edges == PATH


def test_a_column_between_the_ends_is_not_taken_for_weights(graph):
    graph("1 7 2\n2 8 3\n", "--source-column 1 --target-column 3").refused("--weight-column")


@pytest.mark.parametrize("text", ["0 1 0\n1 0 1\n0 1 0\n", "0,1,0,0\n0,0,1,0\n0,0,0,1\n1,0,0,0\n"])
def test_a_bare_adjacency_matrix_is_no_edge_list(graph, text):
    graph(text, "--unweighted").refused("adjacency matrix")


def test_no_edge_passes_for_a_title(graph):
    graph("ann bob\nbob cy 2\ncy di 3\n").refused("row 2", "more cells")
    graph("new york bob\nbob cy\ncy di\n").refused("row 1", "new, york, bob")


def test_a_parquet_index_may_hold_the_ends(graph):
    frame = pd.DataFrame({"a": [1, 2], "b": [2, 3], "weight": [0.5, 4]})
    for index in ["a", "b"], "a":
        frame.set_index(index).to_parquet("edges.parquet")
        assert graph(None, name="edges.parquet").edges == WEIGHTED


@pytest.mark.parametrize("time", [1600000000, 1600000000000, 20200131, 1999])
def test_a_time_is_no_weight(graph, time):
    text = f"1 2 {time}\n2 1 {time + 1}\n1 2 {time + 2}\n2 3 {time}\n"
    graph(text).refused("looks like a time", "--unweighted", "--weight-column 3")
    assert "merged 2 rows" in graph(text, "--weight-column 3").err
    assert graph(text, "--unweighted --repeats sum").edges == {("1", "2"): 3, ("2", "3"): 1}


@pytest.mark.parametrize(("rule", "weight"), [("max", 4), ("sum", 6), ("mean", 2)])
def test_repeats(graph, rule, weight):
    done = graph("1 2 1\n2 1 4\n1 2 1\n2 3 5\n3 3 9\n", f"--repeats {rule}")
    assert done.edges == {("1", "2"): weight, ("2", "3"): 5}
    assert "left out 1 edges from a node to itself" in done.err


RATINGS = "user_id,item_id\n7,7\n8,7\n9,5\n"


@pytest.mark.parametrize(
    ("header", "hinted"),
    [
        ("user_id,item_id", True),
        ("userId,movieId", True),
        ("student,course", True),
        (":START_ID(Actor),:END_ID(Movie)", True),
        ("user_id,friend_id", False),
        ("id_1,id_2", False),
        ("FromNodeId,ToNodeId", False),
    ],
)
def test_ends_that_may_be_two_kinds_of_node_are_refused(graph, header, hinted):
    done = graph(RATINGS.replace("user_id,item_id", header))
    assert (done.code, "--bipartite" in done.err, "--no-bipartite" in done.err) == (hinted,) * 3
    assert graph(None, "--no-bipartite").nodes.count("7") == 1


def test_bipartite(run, graph):
    assert set(graph(RATINGS, "--bipartite").edges) == {
        ("item_id:7", "user_id:7"),
        ("item_id:7", "user_id:8"),
        ("item_id:5", "user_id:9"),
    }
    line = "label --edges edges.txt --bipartite --labels known.csv"
    for known in "user_id,label\n7,a\n9,b\n", "user_id:7,a\n9,b\n":
        assert run(line, {"known.csv": known}).given == {"user_id:7": "a", "user_id:9": "b"}
    run(line, {"known.csv": "7,a\n9,b\n"}).refused("'7' is on both sides", "user_id:7")
    nodes = {"users.csv": "user_id,kind\n7,a\n9,b\n5,\n"}
    done = run("label users.csv --edges edges.txt --bipartite --label-column kind", nodes)
    assert done.table.iloc[-1][["id", "status"]].tolist() == ["user_id:5", "unreachable"]
    sp.save_npz("ratings.npz", sp.csr_array(np.array([[1, 0, 2]])))
    graph(None, name="ratings.npz").refused("--bipartite")
    edges = graph(None, "--bipartite", "ratings.npz").edges
    assert edges == {("column:0", "row:0"): 1, ("column:2", "row:0"): 2}


def test_one_id_in_two_spellings(graph):
    done = graph("1,2.0\n2,3.0\n100000,1e+05\n007,7\n")
    assert done.nodes == ["007", "1", "100000", "2", "3.0", "7"]
    assert "took '2.0' and '2' as one node" in done.err
    assert len(graph("1,2.0\n2,3.0\n", "--keep-spellings").nodes) == 4
    assert graph("a1,\u00e91\na1,e\u03011\n").nodes == ["a1", "\u00e91"]


def test_marks_for_a_missing_end(graph):
    graph("1,2\n#N/A,3\n2,3\n").refused("row 2", "'#N/A'")
    graph("1,2\n2,NA\n3,NA\n").refused("row 2", "'NA'", "--keep-spellings")
    assert "NA" in graph(None, "--keep-spellings").nodes
    assert "'NA' is taken as a node" in graph("DE,FR\nFR,NA\nDE,NA\n").warnings


def test_sif(graph):
    done = graph("A pp B\nB pd C D\nE\n", name="in.sif")
    assert done.edges == {("A", "B"): 1, ("B", "C"): 1, ("B", "D"): 1}
    assert done.nodes == list("ABCDE")
    packed = gzip.compress(b"a b\tbinds to\tc\n")
    assert graph(packed, name="in.sif.gz").edges == {("a b", "c"): 1}
    graph("A pp B\nB C\n", name="in.sif").refused("row 2")


@pytest.mark.parametrize(
    "text",
    [
        "*Vertices 3\n*Arcs\n1 2 0.5\n*Edges\n2 3 4 c Red\n",
        "% a comment\n*Network x\n*vertices 3\n1 a\n2 a\n3 b\n*edges\n1 2 .5\n3 2 4\n",
        "*Vertices 3\n*Matrix\n0 0.5 0\n0 0 4\n0 0 0\n",
        "1 2 0.5\n2 3 4\n",
    ],
)
def test_pajek(graph, text):
    assert graph(text, name="in.net").edges == WEIGHTED


def test_pajek_lists(graph):
    assert graph("*Vertices 3\n*Arcslist\n2 1 3\n", name="in.net").edges == PATH
    graph("*Vertices 3\n*Edges\n1 4\n", name="in.net").refused("row 3")


def test_defaults_and_mixed_directions_in_xml(graph):
    graphml = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
      <key id="w" for="edge" attr.name="Weight" attr.type="double"><default>4</default></key>
      <graph edgedefault="directed"><node id="1"/><node id="2"/><node id="3"/>
      <edge source="1" target="2"><data key="w">0.5</data></edge><edge source="2" target="3"/>
      </graph></graphml>"""
    gexf = """<gexf xmlns="http://gexf.net/1.2" version="1.2"><graph>
      <nodes><node id="1" label="x"/><node id="2"/><node id="3"/></nodes><edges>
      <edge source="1" target="2" type="directed" weight="0.5"/>
      <edge source="2" target="3" weight="4"/></edges></graph></gexf>"""
    assert graph(graphml, name="in.graphml").edges == WEIGHTED
    assert graph(gexf, name="in.gexf").edges == WEIGHTED
    two = graphml.replace("</graphml>", '<graph edgedefault="directed"/></graphml>')
    graph(two, name="in.graphml").refused("several graphs")


@pytest.mark.parametrize("kind", ["gml", "graphml", "gexf", "pajek"])
def test_labels_from_attributes_or_by_the_writer_s_names(run, kind):
    G = nx.path_graph(["3", "1", "0", "2"])
    G.nodes["3"]["side"], G.nodes["2"]["side"] = "left", "right"
    getattr(nx, f"write_{kind}")(G, f"in.{kind}")
    expected = {"3": "left", "1": "left", "0": "right", "2": "right"}
    assert run(f"label in.{kind} --label-column side").labels == expected
    known = {"known.csv": "3,left\n2,right\n"}
    assert run(f"label in.{kind} --labels known.csv", known).labels == expected


def test_labels_may_go_by_a_gml_file_s_own_numbers(run):
    nx.write_gml(nx.path_graph("abc"), "in.gml")
    done = run("label in.gml --labels known.csv", {"known.csv": "0,x\n2,y\n"})
    assert done.given == {"0": "x", "2": "y"}


RING = [(7 * k % 12, (7 * k + 1) % 12) for k in range(12)]


@pytest.mark.parametrize(
    ("first", "prefix"), [("12,12", ""), ("20,12", "n"), ("0,1", "n"), ("0,1", "")]
)
def test_a_first_row_of_numbers_that_is_no_edge(graph, first, prefix):
    text = f"{first}\n" + "".join(f"{prefix}{u},{prefix}{v}\n" for u, v in RING)
    graph(text, name="in.csv").refused("--header")
    done = graph(text, "--header", "in.csv")
    assert (len(done.nodes), len(done.edges), done.warnings) == (12, 12, "")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("0 1 2 3\n1 2 3\n2 3\n", "adjacency list"),
        ("#run.py\n# GMT Sat Jan  1 00:00:00 2000\n# \n0 1\n1 2\n", "adjacency list"),
        ("(1, 2)\n(2, 3)\n", "brackets"),
        ("a,b,target,source\n" + "".join(f"n{u},n{v},1,web\n" for u, v in RING), ENDS[0]),
        ("".join(f"{500 + k} {u} {v}\n" for k, (u, v) in enumerate(RING)), ENDS[0]),
    ],
)
def test_other_things_do_not_pass_for_edges(graph, text, named):
    graph(text, "--unweighted").refused(named)


def test_a_p_value_is_no_weight(graph):
    graph("gene1,gene2,p_value\na,b,0.01\n").refused("--weight-column")


def test_an_adjacency_matrix_in_parquet(graph):
    nx.to_pandas_adjacency(nx.path_graph([1, 2, 3])).rename(columns=str).to_parquet("in.parquet")
    assert graph(None, name="in.parquet").edges == PATH


@pytest.mark.parametrize("kind", ["gml", "graphml"])
def test_names_that_igraph_took_from_networkx(graph, kind):
    igraph.Graph.from_networkx(nx.path_graph("123")).write(f"in.{kind}")
    assert graph(None, name=f"in.{kind}").edges == PATH
