"""The score that the quality benchmarks share, and their Markdown tables."""

from sklearn.metrics import adjusted_rand_score


def ari_without_noise(truth, labels):
    return adjusted_rand_score(truth[truth >= 0], labels[truth >= 0])


def print_header(*titles):
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
