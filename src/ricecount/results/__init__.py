"""What counts look like on disk: tables, overlays and charts."""
