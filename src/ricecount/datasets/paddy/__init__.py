"""The paddy simulator: `field` says what grows, `plants` builds it in three dimensions, `camera` photographs it."""
