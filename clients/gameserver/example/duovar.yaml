games:
  auction:
    history: true
    queues:
      default: {hand_off: true}
