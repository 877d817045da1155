"""The parts of `cure._core`: for each subject, Cython in a .pxi file and its types in a .pyi."""
