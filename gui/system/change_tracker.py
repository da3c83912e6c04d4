"""Change detection between frames, so that a panel rebuilds only its outdated parts."""


class ChangeTracker(dict[str, object]):
    def __call__(self, key: str, *inputs: object) -> bool:
        """Record `inputs` under `key` and return whether they differ from the previous ones."""
        has_changed, self[key] = self.get(key) != inputs, inputs
        return has_changed
