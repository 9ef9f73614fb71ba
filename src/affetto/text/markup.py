"""Apart from the parser, so that `import affetto` stays quick."""


class Ssml(str):
    """A text that is to be read as markup. No other is."""
