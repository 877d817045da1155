"""The main numbers that shape the default fit's result.

Lesser ones, such as limits on rounds and on probes, stand beside their code.
docs/benchmarks.md says what each one buys, as `python bench/ablation.py` measures it.
"""

# The graph. A length is a distance in units of the level's usual neighbourhood radius.
NEIGHBORS = 16
COARSE_NEIGHBORS = 8  # For partial clusters, each of which already stands for several points.
NODES_PER_NEIGHBOR = 32  # In small data, a full neighbourhood would span several clusters.
ONE_SIDED = 0.35  # The factor for an edge that only one end lists.
HALF_WEIGHT_LENGTH = 0.4
WIDE = 16  # A longer edge gets no weight at this level.
FAR = 4  # Groups are far apart if their distance is this many times their width,
SLIGHT_STRENGTH = 0.001  # and the graph joins them by less than this.
COARSE_WEIGHT = 0.2  # Of a coarser level's edges, beside the finer ones.
MANY_TIGHT_GROUPS = 500  # With a higher best k in many dimensions, groups are linked afresh.
MOST_TIGHT_GROUPS = 5000  # More count as near-copies, if they form clusters in turn.
FEW_DIMENSIONS = 3.5  # Up to this local dimension, scattered points describe a cluster; else means.
LOOSE_RADIUS = 1.5  # A point is loose if its radius is this many times its nearest neighbour's.
MOST_LOOSE = 0.15  # If a larger fraction is loose, tight clusters are filling the others' lists.
FEWEST_STEPS = 6  # A column with so many values is a rounded quantity, whatever their distance.

# Outlier phase 2.
FEWEST_ROWS = 3  # In a cluster, while there is anything else to split.
TWIG_ROWS = 10  # A branch with fewer rows is a twig,
TWIG_RATIO = 20  # if its sibling has this many times as many.

# Choosing k. Persistence is a logarithm.
CHANCE_PERSISTENCE = 2  # Chance gives any cluster this much, divided by the local dimension,
CHANCE_POINTS = 12  # and this much more, divided by its number of points.
MOST_PERSISTENCE = 3
SURE_PERSISTENCE = 0.95  # Of that cap. Clusters with more need no other evidence.
ISOLATION_WEIGHT = 4  # Turns the logarithm of a small group's isolation into persistence.
LEAST_EVIDENCE = 0.8  # In deviations. Clusters with no persistence need a border this thin,
EDGES_FOR_EVIDENCE = 8  # with at least this many edges for each point.

# Borders and labelling.
SMOOTHING_ROUNDS = 5
TOLERATED_CUT = 1.35  # In few dimensions, borders from means may cut this many times the graph's,
TOLERATED_CUT_IN_MANY = 1.15  # and in many dimensions this many times.
