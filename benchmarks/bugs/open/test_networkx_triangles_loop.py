import networkx as nx


def test_a_self_loop_makes_no_triangle():
    lines = ["1000 1001", "1001 1002", "1000 1000"]
    graph = nx.parse_edgelist(lines, nodetype=int)
    assert nx.triangles(graph) == {1000: 0, 1001: 0, 1002: 0}
