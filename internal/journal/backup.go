package journal

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/duovar/duovar/cloudvar"
)

// backupMagic starts a backup. The records of one snapshot follow, each after its length.
const backupMagic = "duovar backup\n"

// WriteBackup writes a store that does not change meanwhile.
func WriteBackup(out io.Writer, store *cloudvar.Store) error {
	if _, err := io.WriteString(out, backupMagic); err != nil {
		return err
	}
	var w writer
	return writeWhole(store, func(k kind, body []byte) error {
		return w.write(k, body, func(_ uint64, data []byte) error {
			_, err := out.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(data))), data...))
			return err
		})
	})
}

func writeWhole(store *cloudvar.Store, write func(kind, []byte) error) error {
	if err := write(kindBegin, nil); err != nil {
		return err
	}
	return writeSnapshot(store, write)
}

// IsBackup reports whether a file starts like a backup.
func IsBackup(file io.Reader) bool {
	magic, _ := readExactly(file, len(backupMagic))
	return string(magic) == backupMagic
}

// ReadBackup checks a whole backup and returns what it holds.
func ReadBackup(backup io.Reader) (*cloudvar.Store, error) {
	in := bufio.NewReader(backup)
	magic, err := readExactly(in, len(backupMagic))
	if err != nil && !errors.Is(err, ErrDamaged) {
		return nil, err
	}
	if string(magic) != backupMagic {
		return nil, errors.New("this is not a duovar backup")
	}
	var p replay
	for p.store == nil {
		data, err := readRecord(in)
		if err == nil {
			err = p.apply(p.seq+1, data)
		}
		if err != nil {
			return nil, err
		}
	}
	if _, err := in.ReadByte(); err == nil {
		return nil, damaged("there is more after the backup's end")
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return p.store, nil
}

func readRecord(in io.Reader) ([]byte, error) {
	prefix, err := readExactly(in, 4)
	if err != nil {
		return nil, err
	}
	size := binary.LittleEndian.Uint32(prefix)
	if size > 2*partBytes {
		return nil, damaged("a record is too long")
	}
	return readExactly(in, int(size))
}

func readExactly(in io.Reader, size int) ([]byte, error) {
	data := make([]byte, size)
	_, err := io.ReadFull(in, data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, damaged("the backup is cut short")
	}
	return data, err
}

// Restore saves a store in a log that is empty, or holds only an interrupted restore.
func (j *Journal) Restore(ctx context.Context, store *cloudvar.Store) error {
	last, err := j.Reader().last(ctx)
	if err != nil {
		return err
	}
	if last > 0 && !j.interruptedAt(last) {
		return ErrNotEmpty
	}
	l := j.newLog(0, last)
	err = writeWhole(store, func(k kind, body []byte) error { return l.write(ctx, k, body) })
	if errors.Is(err, ErrReplaced) {
		return ErrNotEmpty
	}
	return err
}

func (j *Journal) interruptedAt(seq uint64) bool {
	found, err := j.first(seq)
	if err != nil {
		return false
	}
	r, err := parseRecord(found.Data)
	return err == nil && r.epoch == 0 && (r.kind != kindEnd || r.part&lastPart == 0)
}
