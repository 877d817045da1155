"""The paper's hierarchy: merging, partitions, the outlier phases and cuts."""
