"""The score that the quality benchmarks share, and their Markdown tables."""

from sklearn.metrics import adjusted_rand_score, pairwise_distances_argmin


def ari_without_noise(truth, labels):
    return adjusted_rand_score(truth[truth >= 0], labels[truth >= 0])


def score_set(method, X, truths, is_given_k):
    """A set scores its best labelling. A row given -1 first joins its nearest labelled row."""
    ks = [int(truth.max()) + 1 if is_given_k else None for truth in truths]
    found = {k: method(X, k) for k in set(ks)}
    for labels in found.values():
        if (is_noise := labels < 0).any() and not is_noise.all():
            nearest = pairwise_distances_argmin(X[is_noise], X[~is_noise])
            labels[is_noise] = labels[~is_noise][nearest]
    return max(ari_without_noise(truth, found[k]) for truth, k in zip(truths, ks, strict=True))


def print_header(*titles):
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
