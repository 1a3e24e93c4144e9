import networkx as nx


def test_bridges_of_one_component():
    graph = nx.Graph([("a", "b"), ("x", "y"), ("y", "z"), ("z", "x")])
    assert list(nx.bridges(graph, root="a")) == [("a", "b")]
