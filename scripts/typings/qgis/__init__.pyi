# Types for mypy alone. They are those of Qt 6, so that Qt 5 idioms fail the check.
