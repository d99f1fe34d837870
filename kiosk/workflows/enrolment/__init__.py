"""Enrolling a hand, from consent to trial, and finding those that could do with more scans."""
