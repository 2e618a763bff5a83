package journal

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

// Version is the format that this program writes, and the newest that it reads.
const Version = 1

// kind says what an entry of the log means.
type kind byte

const (
	// kindEpoch opens an owner's turn.
	kindEpoch kind = iota + 1
	// kindCommit holds changes.
	kindCommit
	// A snapshot is the store as it was at its kindBegin. Commits go on between its chunks.
	kindBegin
	kindChunk
	kindEnd
)

// An entry too big for one record is split into several. It counts once its last has been saved.
const (
	firstPart = 1 << iota
	lastPart
)

const (
	headerBytes   = 3 + 3*8
	checksumBytes = 4
	// partBytes is the most that one record carries: half of NATS's default max_payload.
	partBytes = 512 << 10
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// record is one message of the stream. docs/storage.md has the layout.
type record struct {
	kind  kind
	part  byte
	epoch uint64
	// seq is the record's place in the stream. With writer, which is random, it identifies a write.
	seq, writer uint64
	body        []byte
}

func (r record) appendTo(dst []byte) []byte {
	start := len(dst)
	dst = append(dst, Version, byte(r.kind), r.part)
	dst = binary.LittleEndian.AppendUint64(dst, r.epoch)
	dst = binary.LittleEndian.AppendUint64(dst, r.seq)
	dst = binary.LittleEndian.AppendUint64(dst, r.writer)
	dst = append(dst, r.body...)
	return binary.LittleEndian.AppendUint32(dst, crc32.Checksum(dst[start:], castagnoli))
}

func parseRecord(data []byte) (record, error) {
	// Every version starts with its number and ends with this checksum, so damage is never taken for a newer one.
	end := len(data) - checksumBytes
	if end < 1 || binary.LittleEndian.Uint32(data[end:]) != crc32.Checksum(data[:end], castagnoli) {
		return record{}, damaged("a record fails its checksum")
	}
	if data[0] > Version {
		return record{}, fmt.Errorf("%w (format %d; this one reads up to %d): upgrade duovar", ErrNewer, data[0], Version)
	}
	if end < headerBytes || kind(data[1]) < kindEpoch || kind(data[1]) > kindEnd {
		return record{}, damaged("a record has no valid header")
	}
	return record{
		kind:   kind(data[1]),
		part:   data[2],
		epoch:  binary.LittleEndian.Uint64(data[3:]),
		seq:    binary.LittleEndian.Uint64(data[11:]),
		writer: binary.LittleEndian.Uint64(data[19:]),
		body:   data[headerBytes:end],
	}, nil
}

// writer turns entries into consecutive records.
type writer struct {
	epoch, id uint64
	// seq is the last record saved.
	seq    uint64
	buffer []byte
}

// write passes an entry's records to save, which must not keep them.
func (w *writer) write(k kind, body []byte, save func(seq uint64, data []byte) error) error {
	for part := byte(firstPart); ; part = 0 {
		size := min(len(body), partBytes)
		if size == len(body) {
			part |= lastPart
		}
		w.buffer = record{kind: k, part: part, epoch: w.epoch, seq: w.seq + 1, writer: w.id, body: body[:size]}.appendTo(w.buffer[:0])
		if err := save(w.seq+1, w.buffer); err != nil {
			return err
		}
		w.seq++
		if body = body[size:]; len(body) == 0 {
			return nil
		}
	}
}
