package pairing

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/heartbeat"
)

// The protocol is tested by the scripts in docs/scenarios. Here is what a script cannot say.

type rig struct {
	*Rules
	testing.TB
	players int
}

func newRig(tb testing.TB, settings Settings) *rig {
	return &rig{TB: tb, Rules: New(Config{
		Store: cloudvar.New(), Random: rand.NewChaCha8([32]byte{}), Wall: time.Now,
		Settings: func(_, _ string) Settings { return settings },
		Admit:    func(_, _ string) *wire.Error { return nil },
	})}
}

func (r *rig) must(err *wire.Error) {
	if err != nil {
		r.Fatal(err)
	}
	r.Settle()
}

func (r *rig) connect() *Player {
	r.players++
	p := r.Player("game", fmt.Sprint(r.players))
	r.Connect(p, heartbeat.Present, nil)
	return p
}

// arrive puts a solo player or a begun room in line.
func (r *rig) arrive(heads int, wish Wish) *Player {
	host := r.connect()
	if heads == 1 {
		r.must(r.Queue(host, wish))
		return host
	}
	r.must(r.Create(host, wish, false))
	for range heads - 1 {
		r.must(r.Join(r.connect(), host.room.code, wish.Rating))
	}
	r.must(r.Begin(host))
	return host
}

// bruteForce tries every subset. Of the exact tables it takes those with the oldest room that is in any, then the oldest groups.
func bruteForce(groups []*group, size int) []*group {
	rank := func(table []*group) []uint64 {
		order := []uint64{1 << 63}
		for _, g := range slices.Backward(table) {
			if g.room != nil {
				order[0] = g.ticket
			}
		}
		for _, g := range table {
			order = append(order, g.ticket)
		}
		return order
	}
	var best []*group
	for subset := range 1 << len(groups) {
		var table []*group
		for i, g := range groups {
			if subset>>i&1 == 1 {
				table = append(table, g)
			}
		}
		if heads(table) == size && (best == nil || slices.Compare(rank(table), rank(best)) < 0) {
			best = table
		}
	}
	return best
}

func TestMergingAgreesWithBruteForce(t *testing.T) {
	found := 0
	const lines = 3000
	for seed := range uint64(lines) {
		random := rand.New(rand.NewPCG(seed, 0))
		settings := Defaults()
		settings.Size, settings.MaxMatches = []int{2, 3, 4, 5, 6, 8, 13, 64}[seed%8], 1
		r := newRig(t, settings)
		// An offer holds the one arena while the line builds up.
		blocker := r.arrive(settings.Size, Wish{Value: "other"})
		var groups []*group
		for range 1 + random.IntN(10) {
			groups = append(groups, r.arrive(1+random.IntN(1+random.IntN(settings.Size)), Wish{}).group)
		}
		want := bruteForce(groups, settings.Size)
		r.must(r.Leave(blocker, ""))
		var got []*group
		for _, g := range groups {
			if g.offer != nil {
				got = append(got, g)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d: of %s for %d seats, got %s, want %s", seed, show(groups), settings.Size, show(got), show(want))
		}
		found += min(len(want), 1)
	}
	t.Logf("%d lines, %d with an exact table", lines, found)
	if found < lines/3 || found > lines*9/10 {
		t.Errorf("%d of %d lines had a table, so the test says little", found, lines)
	}
}

func show(groups []*group) string {
	var parts []string
	for _, g := range groups {
		parts = append(parts, fmt.Sprintf("#%d×%d", g.ticket, len(g.members)))
	}
	return fmt.Sprint(parts)
}

// Nobody polls, so each pair must have an alarm for the moment that their windows meet.
func TestRatedPlayersMeetAsSoonAsTheySuit(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		settings := Defaults()
		settings.Rating, settings.Handshake = &Window{Start: 10, Growth: 20, Max: 300}, time.Hour
		r := newRig(t, settings)
		var players []*Player
		for now := time.Duration(0); now < 30*time.Second; now += 100 * time.Millisecond {
			r.Advance(now)
			if random.IntN(8) == 0 {
				players = append(players, r.arrive(1, Wish{Rating: float64(random.IntN(4000))}))
			}
			r.Tick()
			r.Settle()
			for i, a := range players {
				for _, b := range players[:i] {
					waiting, together := a.offer() == nil && b.offer() == nil, a.offer() != nil && a.offer() == b.offer()
					if waiting && settings.Rating.suits(a.group, []*group{b.group}, now-2*time.Millisecond) ||
						together && !settings.Rating.suits(a.group, []*group{b.group}, now) {
						t.Fatalf("seed %d at %v: ratings %v and %v, together: %v", seed, now, a.rating, b.rating, together)
					}
				}
			}
		}
	}
}

// BenchmarkArrival times a player who joins a line of some length and leaves again, saving included.
func BenchmarkArrival(b *testing.B) {
	capped, rated := Defaults(), Defaults()
	capped.MaxMatches = 1
	rated.Rating = &Window{Start: 1, Growth: 0.001}
	for _, c := range []struct {
		name     string
		settings Settings
		wish     func(i int) Wish
	}{
		{"capped", capped, func(int) Wish { return Wish{} }},
		{"values", Defaults(), func(i int) Wish { return Wish{Value: fmt.Sprint(i)} }},
		{"ratings", rated, func(i int) Wish { return Wish{Rating: float64(i) * 5} }},
	} {
		for _, waiting := range []int{1000, 10_000, 100_000} {
			b.Run(fmt.Sprint(c.name, "/", waiting), func(b *testing.B) {
				r, random := newRig(b, c.settings), rand.New(rand.NewPCG(1, 1))
				for _, i := range random.Perm(waiting) {
					r.arrive(1, c.wish(2*i))
				}
				p := r.connect()
				save := func() { r.Save(); r.Store.TakeChanges() }
				save()
				for b.Loop() {
					r.must(r.Queue(p, c.wish(2*random.IntN(waiting)+1)))
					save()
					r.must(r.Leave(p, ""))
					save()
				}
			})
		}
	}
}
