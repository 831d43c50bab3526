"""Carry out the steps of action.yml. Only this package talks to GitHub, and nothing else imports it."""
