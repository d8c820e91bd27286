"""What counts as a like. A transform sees training ratings only."""
