"""The papers' page: their claims, tables and figures."""
