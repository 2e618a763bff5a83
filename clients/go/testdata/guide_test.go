// This file calls the functions of docs/go.md, in a module of its own that docs_test.go makes.
package main

import (
	"context"
	"errors"
	"os"
	"testing"

	duovar "github.com/duovar/duovar/clients/go"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestGuide(t *testing.T) {
	ctx := t.Context()
	player := must(duovar.Dial(ctx, os.Getenv("URL"), "chess"))
	admin := must(dialAdmin(ctx, os.Getenv("NATS_URL"), os.Getenv("ADMIN_KEY")))

	mine := "player." + player.Player() + ".data."
	must(admin.Set(ctx, mine+"gold", 50))
	if err := buySword(ctx, player); err != nil || buySword(ctx, player) == nil || string(must(player.Get(ctx, mine+"swords")).Value) != "1" {
		t.Errorf("50 gold did not buy exactly one sword: %v", err)
	}

	must(admin.Max(ctx, "shared.score.a", 1))
	watching, stop := context.WithCancel(ctx)
	err := showScores(watching, player, func(score duovar.Var) {
		if string(score.Value) == "2" {
			stop()
		}
		must(admin.Max(ctx, "shared.score.a", 2))
	})
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}

	var room *duovar.Room
	host := must(playFriend(ctx, player, func(code string) { room = must(admin.JoinRoom(ctx, code)) }))
	friend := must(room.Match(ctx))
	sums := make(chan int)
	go func() { sums <- must(sumInputs(ctx, friend, 5, 10)) }()
	if a, b := must(sumInputs(ctx, host, 5, 1)), <-sums; a != 33 || b != 33 {
		t.Errorf("the sums are %d and %d, want 33", a, b)
	}

	echoed := make(chan error)
	go func() { echoed <- echo(ctx, friend) }()
	must(0, host.Send(ctx, "e4"))
	if got := <-host.Messages(); string(got.Data) != `"e4"` {
		t.Errorf("the echo is %s", got.Data)
	}
	must(0, errors.Join(host.Leave(ctx), <-echoed))
}
