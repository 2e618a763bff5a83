//go:build linux

package faults

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"

	duovar "github.com/duovar/duovar/clients/go"
)

const (
	lockstepSeats = 8
	// victimURL, in the environment, makes the test binary the player who is killed.
	victimURL = "LOCKSTEP_VICTIM_URL"
	// lockstepTurns are played before the kill, and again after the victim is dropped.
	lockstepTurns = 50
)

// simulation is a game whose state depends on every input of every turn.
type simulation struct {
	hash        string
	dropped     int
	droppedFrom int
}

// simulate plays until lockstepTurns after a seat is dropped. Step fails if the seats' hashes ever differ.
func simulate(ctx context.Context, client *duovar.Client, played func(turn, seat int)) (game simulation, err error) {
	match, err := client.Queue(ctx, duovar.WithSize(lockstepSeats))
	if err != nil {
		return game, err
	}
	for {
		turn, err := match.Step(ctx, rand.Int32(), game.hash)
		if err != nil {
			return game, err
		}
		game.hash = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %d %s %v", game.hash, turn.Number, turn.Inputs, turn.Dropped)))
		if played(turn.Number, match.Seat); len(turn.Dropped) > 0 && game.droppedFrom == 0 {
			game.dropped, game.droppedFrom = turn.Dropped[0], turn.Number
		}
		if game.droppedFrom > 0 && turn.Number == game.droppedFrom+lockstepTurns {
			return game, nil
		}
	}
}

// playUntilKilled prints its seat when it is time to be killed, and plays on.
func playUntilKilled(url string) {
	client, err := duovar.Dial(context.Background(), url, "lockstep")
	if err == nil {
		_, err = simulate(context.Background(), client, func(turn, seat int) {
			if turn == lockstepTurns {
				fmt.Println(seat)
			}
		})
	}
	log.Fatal("the victim outlived the match: ", err)
}

func playLockstep(t *testing.T, urls []string) {
	self, err := os.Executable()
	check(t, err)
	ctx := patiently(t)
	victim := exec.CommandContext(ctx, self)
	victim.Env, victim.Stderr = append(os.Environ(), victimURL+"="+urls[1]), t.Output()
	victim.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := victim.StdoutPipe()
	check(t, err)
	check(t, victim.Start())

	survivors := dialAll(t, lockstepSeats-1, urls, "lockstep")
	games, victimSeat := make([]simulation, len(survivors)), -1
	together(t, lockstepSeats, func(i int) (err error) {
		if i == len(survivors) {
			_, err = fmt.Fscan(output, &victimSeat)
			_, _ = victim.Process.Kill(), victim.Wait()
			return err
		}
		games[i], err = simulate(ctx, survivors[i], func(int, int) {})
		return err
	})
	if agreed := slices.Compact(games); len(agreed) != 1 || agreed[0].dropped != victimSeat || agreed[0].droppedFrom <= lockstepTurns {
		t.Fatalf("seat %d was killed, and the others ended on %+v", victimSeat, agreed)
	}
	t.Logf("all %d ended on %+v", len(survivors), games[0])
}
