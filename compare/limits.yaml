# A load test comes from one address, and faster than any player. Nothing else is changed.
limits:
  messages_per_second: 0
  connections_per_address: 0
