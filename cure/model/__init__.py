"""The fitted model, which labels rows and can be saved."""
