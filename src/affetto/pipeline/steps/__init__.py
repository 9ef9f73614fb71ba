"""One module a rule. A step sees only the arguments that its job's key covers."""
