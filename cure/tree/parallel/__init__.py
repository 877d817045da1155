"""Making a tree's early merges on several threads, with the same result."""
