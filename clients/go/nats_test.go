package duovar_test

import (
	"testing"

	"github.com/nats-io/nats.go"

	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/clients/wire"
)

func (r *rig) key(file string) nats.Option {
	key, err := nats.NkeyOptionFromSeed(file)
	r.ok(err)
	return key
}

func (r *rig) admin() *nats.Conn {
	conn, err := nats.Connect(r.NATSURL, r.key(r.AdminKey))
	r.ok(err)
	r.Cleanup(conn.Close)
	return conn
}

func TestBotOnANATSURLResumes(t *testing.T) {
	r := start(t)
	network := r.proxy(r.NATSURL)
	a, b := r.duel(r.dial(network.URL, duovar.WithNATSOptions(r.key(r.AdminKey))), r.dial(r.URL))
	r.exchange(a, b, 100, func(i int) {
		switch i {
		case 30:
			network.cut()
		case 70:
			r.Restart()
		}
	})
}

func TestAdminOnANATSConnection(t *testing.T) {
	r := start(t)
	conn, player := r.admin(), r.dial(r.URL)
	admin := r.dial("", duovar.WithNATS(conn))
	save := "player." + player.Player() + ".data.save"
	r.ok(second(admin.Set(r.ctx, save, 1)))
	r.holds(player.Get(r.ctx, save))("1")

	_, m := r.duel(admin, player)
	admin.Close()
	r.ends(m, duovar.ErrOpponentLeft)
	equal(r, conn.IsConnected() && conn.NumSubscriptions() == 0, true)
}

func TestFrameOutOfSequenceIsADroppedSocket(t *testing.T) {
	r := start(t)
	conn := r.admin()
	frames, err := conn.SubscribeSync(wire.Subject(wire.PrivateRoot, game, "bot.*.out"))
	r.ok(err)
	bot := r.dial("", duovar.WithNATS(conn))
	welcome, err := frames.NextMsgWithContext(r.ctx)
	r.ok(err)
	r.ok(conn.PublishMsg(&nats.Msg{Subject: welcome.Subject, Header: nats.Header{"Duovar-Seq": {"99"}}, Data: []byte(`{"ev":"beat","v":0}`)}))
	bot.hears(duovar.Reconnected)
	r.holds(bot.Add(r.ctx, "shared.n", 1))("1")
}

func TestNATSNeedsAnAdmin(t *testing.T) {
	r := start(t)
	r.is(second(duovar.Dial(r.ctx, r.NATSURL, game)), duovar.ErrForbidden)
	r.is(second(duovar.Dial(r.ctx, r.NATSURL, game, duovar.WithNATSOptions(r.key(r.WatchKey)))), duovar.ErrForbidden)
}

func TestHandOffGivesTheGameServer(t *testing.T) {
	r := start(t, queueSettings("hand_off: true"))
	conn := r.admin()
	ask := func(request wire.ServerRequest) {
		r.Helper()
		request.Server = "arena"
		r.ok(second(conn.RequestWithContext(r.ctx, wire.Subject(wire.PrivateRoot, game, "request"), wire.Marshal(request))))
	}
	orders, err := conn.SubscribeSync(wire.ServerSubject(game, "arena"))
	r.ok(err)
	ask(wire.ServerRequest{Op: wire.OpRegister, Registration: wire.Registration{Address: "127.0.0.1:1", Capacity: 1}})
	a, b := r.dial(r.URL).queue(), r.dial(r.URL).queue()
	order, err := orders.NextMsgWithContext(r.ctx)
	r.ok(err)
	var allocate wire.MatchEvent
	r.ok(wire.Unmarshal(order.Data, &allocate))
	ask(wire.ServerRequest{Op: wire.OpAccept, Match: allocate.Match})

	m := r.matched(a)
	equal(r, m.Server.Address, "127.0.0.1:1")
	equal(r, m.Server.Token != r.matched(b).Server.Token, true)
	ask(wire.ServerRequest{Op: wire.OpFinish, Match: m.ID})
	r.ends(m, duovar.ErrFinished)
}
