import numpy as np
import pandas as pd

from analysis.structure.diagnosis import STRUCTURE, UNCLEAR, diagnose


def test_an_axis_that_follows_the_ancestry_labels_is_structure():
    rng, group = np.random.default_rng(1), np.repeat([0, 1], 200)
    coordinates = pd.DataFrame({"PC1": 4 * group + rng.normal(size=400), "PC2": rng.normal(size=400)})
    columns = pd.DataFrame({"group": np.array(["A", "B"])[group]})
    verdicts = diagnose(coordinates, columns, ancestry="group").verdicts
    assert [verdict.kind for verdict in verdicts] == [STRUCTURE, UNCLEAR]
