"""What a study scores and a user ships: a rule, a fitted model and the blend."""
