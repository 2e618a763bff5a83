package journal

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/duovar/duovar/internal/broker"
)

const (
	victimFolder = "JOURNAL_TEST_VICTIM"
	// Each of the victim's commits sets all of so many variables to its number, and spans several records.
	victimVars = 12
)

func numberIn(value string) int {
	number, _ := strconv.Atoi(strings.TrimSpace(value))
	return number
}

// commitUntilKilled prints the number of each commit once it is saved. It keeps snapshots and purges running.
func commitUntilKilled(t *testing.T, data string) {
	fmt.Println(0)
	o := own(t, connect(t, broker.Config{Data: data, NoListen: true}))
	for {
		last, _ := o.store.Get("game", "0")
		number := numberIn(last.Value) + 1
		for i := range victimVars {
			o.store.Set("game", fmt.Sprint(i), fmt.Sprintf("%-60000d", number))
		}
		check(t, o.commit())
		fmt.Println(number)
		check(t, o.Compact(t.Context(), o.store, o.lastSnapshot.Add(tidyInterval)))
	}
}

func TestAKillAtAnyMomentLosesNothing(t *testing.T) {
	if data := os.Getenv(victimFolder); data != "" {
		commitUntilKilled(t, data)
	}
	t.Parallel()
	config, random, acknowledged := folder(t), rand.New(rand.NewPCG(5, 6)), 0
	for round := range 20 {
		victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^"+t.Name()+"$")
		victim.Env = append(os.Environ(), victimFolder+"="+config.Data)
		out, err := victim.StdoutPipe()
		check(t, err)
		check(t, victim.Start())
		for lines, left := bufio.NewScanner(out), random.IntN(round+1); lines.Scan(); left-- {
			number, err := strconv.Atoi(lines.Text())
			if err != nil {
				t.Error("the victim says:", lines.Text())
			}
			if acknowledged = max(acknowledged, number); left == 0 {
				// Not a wait for anything: it spreads the kills over the steps of a commit.
				time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond)
				check(t, victim.Process.Kill())
			}
		}
		_ = victim.Wait()

		b := connect(t, config)
		r, err := load(t, b)
		check(t, err)
		b.Close()
		first, _ := r.Store().Get("game", "0")
		found := numberIn(first.Value)
		for i := range victimVars {
			if v, _ := r.Store().Get("game", fmt.Sprint(i)); v.Value != first.Value || found < acknowledged || found > acknowledged+1 {
				t.Fatalf("kill %d: commit %d was acknowledged; the variables are from %d and %d", round, acknowledged, found, numberIn(v.Value))
			}
		}
		acknowledged = found
	}
}
