"""OneBot v11, the protocol of QQ bots, over HTTP."""
