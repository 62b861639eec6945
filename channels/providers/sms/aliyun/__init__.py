"""Aliyun SMS: templates, look-ups and pushed reports."""
