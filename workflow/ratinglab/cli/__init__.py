"""The `ratinglab` command. Modules other than `app` are imported only by the command that needs them."""
