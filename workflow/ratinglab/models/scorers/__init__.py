"""Fitted models as plain arrays. They need NumPy alone, so a saved recommender starts at once."""
