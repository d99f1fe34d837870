"""Spreadsheets of people, in and out."""
