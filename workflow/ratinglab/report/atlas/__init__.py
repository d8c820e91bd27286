"""The atlas: one study on several datasets, as words, tables and figures."""
