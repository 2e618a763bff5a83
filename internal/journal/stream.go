package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// These requests are made directly because nats.go has no batched get, and sends single gets
// to any replica where a decision needs the leader.
const (
	infoSubject  = "$JS.API.STREAM.INFO." + Stream
	getSubject   = "$JS.API.STREAM.MSG.GET." + Stream
	purgeSubject = "$JS.API.STREAM.PURGE." + Stream
	batchSubject = "$JS.API.DIRECT.GET." + Stream

	requestTimeout = time.Second
	batchRecords   = 10_000
	batchBytes     = 8 << 20
)

type streamInfo struct {
	Config jetstream.StreamConfig `json:"config"`
	State  jetstream.StreamState  `json:"state"`
}

type stored struct {
	Seq  uint64 `json:"seq"`
	Data []byte `json:"data"`
}

// reply holds the fields of all the answers that are used.
type reply struct {
	Error *jetstream.APIError `json:"error"`
	streamInfo
	Message stored `json:"message"`
}

func (j *Journal) request(request *nats.Msg) (reply, error) {
	var r reply
	answer, err := j.conn.RequestMsg(request, requestTimeout)
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(answer.Data, &r); err != nil {
		return r, err
	}
	if r.Error != nil {
		return r, r.Error
	}
	return r, nil
}

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, refusal.ErrorCode)
}

func (j *Journal) info() (streamInfo, error) {
	r, err := j.request(&nats.Msg{Subject: infoSubject})
	return r.streamInfo, err
}

// first asks the leader for the first record from seq on.
func (j *Journal) first(seq uint64) (stored, error) {
	r, err := j.request(&nats.Msg{Subject: getSubject, Data: fmt.Appendf(nil, `{"seq":%d,"next_by_subj":%q}`, seq, Subject)})
	return r.Message, err
}

// purge drops the records before seq.
func (j *Journal) purge(seq uint64) error {
	_, err := j.request(&nats.Msg{Subject: purgeSubject, Data: fmt.Appendf(nil, `{"seq":%d}`, seq)})
	return err
}

// batch returns some consecutive records from seq on. It asks any replica, so it may get none though there are some.
func (j *Journal) batch(seq uint64) (records []stored) {
	inbox, err := j.conn.SubscribeSync(j.conn.NewInbox())
	if err != nil {
		return nil
	}
	defer func() { _ = inbox.Unsubscribe() }()
	request := fmt.Appendf(nil, `{"seq":%d,"next_by_subj":%q,"batch":%d,"max_bytes":%d}`, seq, Subject, batchRecords, batchBytes)
	if j.conn.PublishRequest(batchSubject, inbox.Subject, request) != nil {
		return nil
	}
	for ; ; seq++ {
		message, err := inbox.NextMsg(requestTimeout)
		if err != nil || message.Header.Get(jetstream.SequenceHeader) != strconv.FormatUint(seq, 10) {
			return records
		}
		records = append(records, stored{seq, message.Data})
	}
}
