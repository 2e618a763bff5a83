package journal

import "github.com/duovar/duovar/cloudvar"

// replay rebuilds a store from records. It may be fed from anywhere in the log: after a break
// in the numbering it has nothing until a complete snapshot has gone by.
type replay struct {
	// seq and epoch are those of the last record.
	seq, epoch uint64
	// store is nil after a break.
	store *cloudvar.Store
	// loading is the snapshot being read in its place, and later the commits made meanwhile.
	loading *cloudvar.Store
	later   [][]byte

	// entry gathers the parts of one entry.
	entry []byte
	vars  []cloudvar.Var
}

func newReplay() replay { return replay{store: cloudvar.New()} }

func (p *replay) apply(seq uint64, data []byte) error {
	r, err := parseRecord(data)
	if err != nil {
		return err
	}
	if r.seq != seq {
		return damaged("record %d is in the place of record %d", r.seq, seq)
	}
	if seq != p.seq+1 {
		*p = replay{}
	}
	p.seq, p.epoch = seq, r.epoch

	// A first part also discards what an owner that died in mid-entry left.
	if r.part&firstPart != 0 {
		p.entry = nil
	}
	if p.entry = append(p.entry, r.body...); r.part&lastPart == 0 {
		return nil
	}
	body := p.entry
	p.entry = nil
	return p.applyEntry(r.kind, body)
}

func (p *replay) applyEntry(k kind, body []byte) error {
	switch {
	case k == kindBegin && (p.store == nil || p.restoring()):
		p.store, p.loading, p.later = nil, cloudvar.New(), nil
	case k == kindCommit && p.store != nil:
		return p.applyList(p.store, body)
	case p.loading == nil:
		// Either the store is whole and has no use for a snapshot, or none has begun yet.
	case k == kindCommit:
		p.later = append(p.later, body)
	case k == kindChunk:
		return p.applyList(p.loading, body)
	case k == kindEnd:
		for _, body := range append([][]byte{body}, p.later...) {
			if err := p.applyList(p.loading, body); err != nil {
				return err
			}
		}
		p.store, p.loading, p.later, p.vars = p.loading, nil, nil, nil
	}
	return nil
}

// restoring reports whether the last record came from a backup: no owner has epoch 0.
func (p *replay) restoring() bool { return p.epoch == 0 }

func (p *replay) applyList(store *cloudvar.Store, body []byte) (err error) {
	var rev uint64
	if p.vars, rev, err = parseList(p.vars[:0], body); err == nil {
		store.Replay(p.vars, rev)
	}
	return err
}
