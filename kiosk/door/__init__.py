"""Attempts, access policy, the gate and health. Publishes events; knows no face."""
