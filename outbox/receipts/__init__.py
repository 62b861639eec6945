"""Applies what providers report later: deliveries, bounces, opens and clicks."""
