"""The Processing provider, with one algorithm a file."""
