"""Files: tables, models and statistics."""
