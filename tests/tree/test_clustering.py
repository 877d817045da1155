import numpy as np

from cure.tree.clustering import Clustering


def test_without_given_phases_dropped_points_are_phase_1_and_remote_ones_phase_2():
    labels, is_remote = np.array([0, -1, 0], np.int32), np.array([False, True, True])
    clustering = Clustering(labels, np.empty((0, 4)), 1, is_remote=is_remote)
    assert clustering.find_phases().tolist() == [0, 1, 2]
    assert Clustering(labels, np.empty((0, 4)), 1).find_phases().tolist() == [0, 1, 0]
