"""The user's verdicts on a result: keeping them, making them, and showing what they are about."""
