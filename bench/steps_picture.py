"""Draw the picture of "How CURE works": the paper's steps on its Data set 1."""

import argparse

from PIL import Image

import cure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture")
    picture = parser.parse_args().picture
    X, _ = cure.datasets.make_paper_shapes(100_000)
    model = cure.CURE(5, shrink=0.3, sample_size=2500, prune_size=1, min_cluster_size=2000).fit(X)
    cure.plot.steps(model, X).savefig(picture, dpi=80)
    Image.open(picture).convert("RGB").quantize(64).save(picture, optimize=True)


if __name__ == "__main__":
    main()
