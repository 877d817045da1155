import numpy as np

P = dict(e=0.003, a=1.1, a1=0.3, g=1.0, dl=0.5, d1=1.0, q=0.25, cp=1.5, mod=0.75, nz=2.0, ms=10)


def suggest_n_clusters(tree, dimension, most):
    n = len(tree.weights)
    M = tree.merges
    cut, va, vb, v = tree.borders[tree.order].T
    cost = (
        np.log(cut + P["e"])
        + (P["a"] - P["a1"] / dimension) * np.log(1 / va + 1 / vb)
        + P["g"] * np.log(v)
    )
    par = np.zeros(2 * n - 1, int)
    par[M[:, :2].astype(int)] = np.arange(n - 1)[:, None]
    par[-1] = n - 2
    sh = M[:, 3] / M[-1, 3]
    own = np.r_[
        np.zeros(n),
        sh
        * (1 - P["mod"] * sh)
        * np.clip(
            cost - cost[par[n:]] - P["dl"] - P["d1"] / dimension - P["nz"] / np.sqrt(sh * n),
            0,
            P["cp"],
        )
        ** P["q"]
        * (sh * n >= P["ms"]),
    ]
    s = np.r_[0.3, np.cumsum((own[M[:, :2].astype(int)].sum(1) - own[n:])[::-1])][:most]
    return tuple((1 + np.argsort(-s, kind="stable")[:3]).tolist())
