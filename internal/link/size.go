package link

// Each Size is at least what the item adds to a packet, so that packets can be closed before NATS would refuse them.

// Size bounds the note's encoding, with room for a whole table in Also.
func (n *Note) Size() int {
	size := 128 + len(n.Frame) + len(n.Game) + len(n.Reason) + len(n.Match)
	if n.Kind == Event {
		size += 64 * 9
	}
	for _, v := range n.Vars {
		size += 16 + len(v.Name) + len(v.Frame)
	}
	if n.Table != nil {
		for _, seat := range n.Table.Seats {
			size += 128 + len(seat.Gateway) + len(seat.Parting)
		}
	}
	return size
}

// Size bounds the intent's encoding.
func (in *Intent) Size() int {
	size := 128 + len(in.Frame) + len(in.Parting) + len(in.Prefix) + len(in.After) + len(in.Match)
	if who := in.Who; who != nil {
		size += 256 + len(who.Game) + len(who.Player) + len(who.Profile) + len(who.Run)
	}
	return size
}

// Size bounds the relay's encoding.
func (r *Relay) Size() int {
	if r.Run == nil {
		return 1024 // a Report or Want for 64 seats
	}
	size := 128
	for i := range r.Run.Entries {
		size += r.Run.Entries[i].Size()
	}
	return size
}

// Size bounds the entry's encoding.
func (e *Entry) Size() int { return 32 + len(e.Data) + len(e.Hash) }
