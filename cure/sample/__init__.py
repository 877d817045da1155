"""The paper's first step: a random sample, and how large it must be."""
