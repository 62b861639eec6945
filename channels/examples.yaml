POST /suppressions:
  request: {channel: email, address: gone@example.com, reason: bounce}
PATCH /suppressions/{id}:
  request: {reason: manual}
