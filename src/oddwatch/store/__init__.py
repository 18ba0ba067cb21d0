"""A results folder and its database: every SQL statement, and the migrations."""
