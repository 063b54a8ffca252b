"""The papers' experiments. Each folder under pipelines/ runs one of these modules on the workspace that holds it."""
