"""Cutting a dataset into fit, validation and test parts, before any transform."""
