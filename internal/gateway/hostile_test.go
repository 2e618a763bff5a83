package gateway_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/gateway"
	"github.com/duovar/duovar/internal/settings"
)

// pipeline sends frames without waiting for the owner in between.
func (c *client) pipeline(frames ...string) {
	for _, frame := range frames {
		c.session.Receive(false, []byte(frame))
	}
	c.exchange()
}

func (c *client) token() string { return told[*wire.Welcome](c)[0].Token }

func TestLongGameNameDoesNotBurstAPacket(t *testing.T) {
	r := newRig(t, settings.Default())
	c := &client{rig: r}
	c.session = r.gateway.Open(c, gateway.Client{Game: strings.Repeat("g", wire.MaxGame)})
	c.send(`{"op":"watch","prefix":"shared."}`)
	var ops, frames []string
	for i := range wire.MaxOps {
		ops = append(ops, fmt.Sprintf(`{"op":"set","name":"shared.%d","value":1}`, i))
	}
	for range 8 {
		frames = append(frames, `{"op":"txn","ops":[`+strings.Join(ops, ",")+`]}`)
	}
	c.pipeline(frames...)
	if changes := len(told[*wire.Var](c)); changes != 8*wire.MaxOps {
		t.Errorf("saw %d changes", changes)
	}
}

func TestRoomNewsIsMailedOnceAndChargedToItsCause(t *testing.T) {
	r := newRig(t, settings.Default())
	hello := fmt.Sprintf(`{"op":"hello","profile":%q}`, kilobyte)
	host := r.connect(hello)
	host.send(`{"op":"create","size":64,"private":true}`)
	for range 40 {
		r.connect(hello).send(`{"op":"join","code":%q}`, told[*wire.Room](host)[0].Code)
	}
	var toggles []string
	for i := range 100 {
		toggles = append(toggles, fmt.Sprintf(`{"op":"privacy","private":%v,"id":1}`, i%2 == 1))
	}
	r.mailed = 0
	host.pipeline(toggles...)
	if served := len(told[*wire.OK](host)); served > 30 || r.mailed > served*50<<10 {
		t.Errorf("%d changes to a large room were served at once, in %d bytes of mail", served, r.mailed)
	}
}

func TestInventedQueuesNeitherBlockNewOnesNorResetOldOnes(t *testing.T) {
	r := newRig(t, unlimited())
	r.match(2)
	flooder := r.connect(`{"op":"hello"}`)
	for i := range 1100 {
		flooder.send(`{"op":"queue","queue":"q%d"}`, i)
	}
	inNew, inOld := r.connect(`{"op":"queue","queue":"ranked"}`), r.connect(`{"op":"queue"}`)
	if len(told[*wire.Error](flooder)) > 0 || len(told[*wire.Queued](inNew)) != 1 || told[*wire.Queued](inOld)[0].Ticket != 2 {
		t.Errorf("the new queue gave %+v, and the old %+v", inNew.events[1], inOld.events[1])
	}
}

func TestClaimingALaterTurnDoesNotEscapeTheTimeout(t *testing.T) {
	r := newRig(t, settings.Default())
	seats := r.match(2)
	for _, c := range seats {
		c.send(`{"op":"input","turn":0,"data":1}`)
	}
	r.connect(fmt.Sprintf(`{"op":"hello","token":%q,"turn":1000000}`, seats[1].token()))
	seats[0].send(`{"op":"input","turn":1,"data":1}`)
	r.pass(11 * time.Second)
	if ended := told[*wire.Ended](seats[0]); len(ended) != 1 || ended[0].Reason != wire.ReasonOpponentOffline {
		t.Errorf("the one who waited was told %+v", ended)
	}
}

func TestSeatThatAcknowledgesNoTurnIsTheOneTimedOut(t *testing.T) {
	r := newRig(t, settings.Default())
	seats := r.match(3)
	seats[2].seen = `,"turn":0`
	r.pass(3 * time.Second)
	for turn := range 2500 {
		seats[0].send(`{"op":"input","turn":%d,"data":%q}`, turn, kilobyte[:500])
		seats[1].send(`{"op":"input","turn":%d,"data":1}`, turn)
		seats[2].send(`{"op":"input","turn":%d,"data":1}`, turn)
		r.pass(50 * time.Millisecond)
	}
	if turns, ended := len(told[*wire.Turn](seats[0])), told[*wire.Ended](seats[2]); turns != 2500 || len(ended) != 1 {
		t.Errorf("the honest seat played %d turns; the other was told %+v", turns, ended)
	}
}

func TestInputsCannotLeapAheadAfterARestart(t *testing.T) {
	r := newRig(t, settings.Default())
	seats := r.match(2)
	r.restartGateway()
	for _, old := range seats {
		c := r.connect(fmt.Sprintf(`{"op":"hello","token":%q}`, old.token()))
		c.send(`{"op":"input","turn":4000000000,"data":1}`)
		if len(told[*wire.Error](c)) != 1 || len(told[*wire.Turn](c)) > 0 {
			t.Errorf("got %d turns, and the errors %v", len(told[*wire.Turn](c)), told[*wire.Error](c))
		}
	}
}
