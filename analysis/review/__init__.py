"""Reviewing a consortium's cohorts: who submitted what, the checks, and the decisions."""
