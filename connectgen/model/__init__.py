"""Plain data that every other layer shares: rules, players, manifests, batches, errors."""
