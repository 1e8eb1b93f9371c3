import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

import tugofwar as tow

# Format 1, written out so that later releases must go on reading it.
FORMAT_1 = {
    "tugofwar_graph": np.array(1),
    "offsets": np.array([0, 1, 2], "<u8"),
    "columns": np.array([1, 0], "<u4"),
    "weights": np.array([2.5, 2.5], "<f8"),
    "ids": np.frombuffer(b'["007", 7]', np.uint8),
}


def same(a, b):
    return a.ids.tolist() == b.ids.tolist() and (a.to_scipy() != b.to_scipy()).nnz == 0


@pytest.mark.parametrize(
    "graph",
    [
        tow.Graph(np.ones((3, 3)) / 3),
        tow.Graph.from_edges([2**70, -1], [5, 5]),
        tow.Graph.from_edges(["007", "né\0", ""], ["7", "a\nb", "\ud800"]),
        tow.Graph.from_networkx(nx.grid_2d_graph(2, 2)),
    ],
)
def test_round_trip(graph, tmp_path):
    graph.save(tmp_path / "graph")
    assert [path.name for path in tmp_path.iterdir()] == ["graph"]
    assert same(tow.Graph.load(tmp_path / "graph"), graph)


def test_format_1(tmp_path):
    np.savez(tmp_path / "g.npz", **FORMAT_1)
    expected = tow.Graph.from_edges(["007"], [7], [2.5], ids=["007", 7])
    assert same(tow.Graph.load(tmp_path / "g.npz"), expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tugofwar_graph": np.array(3)}, "Upgrade"),
        ({"columns": np.array([9, 0], "u4")}, "out of range"),
        ({"weights": np.array([1.0, 2.0])}, "damaged"),
        ({"ids": np.frombuffer(b"[1]", np.uint8)}, "1 ids for 2 nodes"),
        ({"ids": np.array([print, print])}, "damaged"),
    ],
)
def test_wrong_contents(change, message, tmp_path):
    np.savez(tmp_path / "g.npz", **{**FORMAT_1, **change})
    with pytest.raises(ValueError, match=message):
        tow.Graph.load(tmp_path / "g.npz")


def test_a_scipy_file_gets_advice(tmp_path):
    sp.save_npz(tmp_path / "w.npz", sp.eye_array(2, format="csr"))
    with pytest.raises(ValueError, match="load_npz"):
        tow.Graph.load(tmp_path / "w.npz")


def test_damage_never_gives_another_graph(tmp_path):
    graph, path = tow.Graph.from_edges(["a", "b"], ["b", "c"], [1, 3]), tmp_path / "g"
    graph.save(path)
    whole, refused = path.read_bytes(), 0
    flipped = [whole[:i] + bytes([whole[i] ^ 0x55]) + whole[i + 1 :] for i in range(len(whole))]
    for damaged in flipped + [whole[:i] for i in range(0, len(whole), 50)]:
        path.write_bytes(damaged)
        try:
            loaded = tow.Graph.load(path)
        except ValueError:
            refused += 1
        else:
            assert same(loaded, graph)
    assert refused > len(whole) / 2


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def disk_full(file, **arrays):
        file.write(b"half")
        raise OSError("disk full")

    (tmp_path / "g").write_text("old")
    monkeypatch.setattr(np, "savez", disk_full)
    with pytest.raises(OSError, match="disk full"):
        tow.Graph(np.ones((2, 2))).save(tmp_path / "g")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
