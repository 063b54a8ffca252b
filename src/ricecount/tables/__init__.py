"""Spreadsheets as people keep them: finding their tables, and what their columns mean."""
