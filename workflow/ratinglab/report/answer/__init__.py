"""The answer to a comparison: its words, tables, figures and page."""
