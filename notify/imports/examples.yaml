POST /imports:
  request:
    file: |
      id,name,email
      u1,Ada,ada@example.com
    topic: offers
