import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull, Delaunay

from analysis.structure.keep_file import keep_file
from analysis.structure.selection import Lasso, inside_polygon, named_selection, selected_people
from analysis.study import variables
from analysis.study.people import join_people
from analysis.study.study import open_study


def box(left, right):
    return Lasso("pcs", "PC1", "PC2", ((left, -1), (right, -1), (right, 1), (left, 1)))


@given(st.integers(0, 1000))
def test_a_convex_lasso_holds_what_its_triangles_hold(seed):
    corners, points = np.split(np.random.default_rng(seed).normal(size=(300, 2)), [8])
    inside = inside_polygon(*points.T, corners[ConvexHull(corners).vertices])
    assert (inside == (Delaunay(corners).find_simplex(points) >= 0)).all()


def test_named_selections_are_groups_that_spare_the_reference(tmp_path):
    rows = ["sampleset FID IID PC1 PC2", "own F a 1 0", "own G b 2 0", "own H c 3 0", "reference R d 1 0"]
    (tmp_path / "pcs.txt").write_text("\n".join(rows) + "\n")
    plain = open_study(tmp_path)
    assert keep_file(plain, selected_people(plain, box(0, 2.5))) == b"F\ta\nG\tb\n"
    lassos = {"cluster": box(0, 2.5), "right": box(1.5, 4)}
    people = join_people(plain.with_selections([named_selection(plain, *each) for each in lassos.items()]))
    assert people.frame["cluster"][["a", "b", "c"]].tolist() == ["cluster", "cluster", "not cluster"]
    assert people.frame["Saved selections"].tolist() == ["cluster", "right", "right", "not selected"]
    assert "cluster" in variables.grouping_names(people) and variables.default_grouping(people) is None
    assert people.key != join_people(plain).key and "cluster" not in join_people(plain).columns
