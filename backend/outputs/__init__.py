"""Writing results: whole or not at all, and never over an earlier one unasked."""
