"""Who gets into the console: passwords, OpenID Connect, one-time codes and mailed links."""
