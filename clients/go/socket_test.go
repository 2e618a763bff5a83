package duovar

import "testing"

func TestANodeThatIsNamedTwiceHasOneTurn(t *testing.T) {
	dialers, err := options{urls: []string{"ws://a", "ws://b", "ws://c"}}.dialers("ws://b", "chess")
	if len(dialers) != 3 {
		t.Errorf("got %d dialers (%v), want 3", len(dialers), err)
	}
}
