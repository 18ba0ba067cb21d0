"""Files for people and programs: tables, clips, pictures and the report."""
