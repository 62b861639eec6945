"""WeChat Official Accounts: template messages, their access token, and pushed events."""
