package scratch_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/duovartest"
	"github.com/duovar/duovar/internal/scratch"
)

var unlimited = duovartest.Settings("limits: {messages_per_second: 0, bytes_per_second: 0}")

func TestWritesReachOthersInOrderAndAsSpelled(t *testing.T) {
	url := duovartest.Start(t).URL
	writer, reader := join(t, url), join(t, url+"/any/path")
	writer.send(setLine("z", `"007"`), setLine("a", `"3537.100000000556922"`), setLine("z", `"007"`), "")
	writer.send(setLine("z", `"1e5"`), setLine("z", "true"), `{"method":"set","name":"☁ z"}`, `{"method":"delete","name":"☁ z"}`)
	if err := writer.conn.Write(t.Context(), websocket.MessageBinary, []byte("ignored")); err != nil {
		t.Fatal(err)
	}
	writer.send("{\n" + `"method":"create","name":"\u2601 m","value":12345678901234567890,"user":"x","project_id":"123"` + "\n}")
	writer.set("z", `""`)
	reader.expect(`z="007"`, `a="3537.100000000556922"`, `z="007"`, `m=12345678901234567890`, `z=""`)
	join(t, url).expect(`z=""`, `a="3537.100000000556922"`, `m=12345678901234567890`)
}

func TestOnlyACrossedWriteIsEchoed(t *testing.T) {
	url := duovartest.Start(t).URL
	a, b := join(t, url), join(t, url)
	a.set("turn", "1")
	b.expect("turn=1")
	b.set("turn", "2")
	a.expect("turn=2")
	late := join(t, url)
	late.expect("turn=2")
	late.set("turn", "3")
	a.expect("turn=3")
	b.expect("turn=3")

	// b writes without having read a's value. Its echo comes after any that the writes above could have caused.
	a.set("race", "1")
	late.expect("race=1")
	b.set("race", "2")
	b.expect("race=1", "race=2")
	b.set("end", "0")
	a.expect("race=2", "end=0")
	late.expect("race=2", "end=0")
}

func TestBrowsersAreNotTrustedToHaveReadWhatTheyPonged(t *testing.T) {
	url := duovartest.Start(t).URL
	page := dial(t, url, http.Header{"User-Agent": {"Mozilla/5.0"}})
	page.send(handshake)
	other := join(t, url)
	// The server's doubt lasts half a second, so only a round that was quicker proves anything.
	for round := 0; ; round++ {
		name, began := strconv.Itoa(round), time.Now()
		other.set(name, "1")
		page.skipTo(name + "=1")
		page.set(name, "2")
		if other.skipTo(name + "=2"); time.Since(began) < 500*time.Millisecond {
			page.skipTo(name + "=2")
			return
		}
	}
}

func TestScratchAndPlayersSeeOneValue(t *testing.T) {
	url := duovartest.Start(t).URL
	web := player(t, url)
	web.store("text", `"hello"`)
	web.store("score", "5")
	project := join(t, url)
	project.expect("score=5")
	web.store("score", `{"not":"valid"}`)
	web.store("pair.state", "3")
	web.store("text", "6")
	web.store("text", "6")
	project.expect("text=6", "text=6")

	web.send(`{"op":"watch","id":2,"prefix":"shared.☁ new"}`)
	await[*wire.OK](web)
	project.set("new", `"0010"`)
	if v := await[*wire.Var](web); string(v.Value) != `"0010"` {
		t.Errorf("the watcher got %s", v.Value)
	}
}

func TestAnOrderlyStopSavesTheLastWrite(t *testing.T) {
	server := duovartest.Start(t)
	writer, reader := join(t, server.URL), join(t, server.URL)
	for _, value := range []string{"1", "2", "3"} {
		writer.set("z", value)
		writer.set("a", value)
		reader.expect("z="+value, "a="+value)
	}
	server.Restart()
	reader.expectClose(wire.CloseRestart)
	join(t, server.URL).expect("z=3", "a=3")
}

func TestAClientMayWriteAndHangUpAtOnce(t *testing.T) {
	url := duovartest.Start(t).URL
	writer := dial(t, url, nil)
	writer.send(handshake, setLine("x", "1"))
	_ = writer.conn.Close(websocket.StatusNormalClosure, "")
	join(t, url).expect("x=1")
}

func TestRefusedWritesChangeNothing(t *testing.T) {
	server := duovartest.Start(t)
	player(t, server.URL).store("top", "100")
	server.Restart(duovartest.Settings(`
games: {"123": {protected: ["shared.☁ top"]}}
limits: {game: {variables: 3, bytes: 1000}}`))
	writer, reader := join(t, server.URL), join(t, server.URL)
	writer.expect("top=100")
	reader.expect("top=100")

	writer.set("top", "1")
	writer.expect("top=100")
	writer.set("a", "1")
	writer.set("a", `"`+strings.Repeat("9", 2000)+`"`)
	writer.expect("a=1")
	writer.send(setLine("b", "2"), setLine("fourth", "4"), setLine("a", "3"))
	reader.expect("a=1", "b=2", "a=3")
}

func TestAProjectHasALimitedNumberOfVariables(t *testing.T) {
	url := duovartest.Start(t, unlimited).URL
	writer, reader := join(t, url), join(t, url)
	for i := range scratch.MaxVariables + 1 {
		writer.set(strconv.Itoa(i), "1")
	}
	writer.set("0", "2")
	if got := len(reader.skipTo("0=2")); got != scratch.MaxVariables {
		t.Errorf("%d variables were made", got)
	}
}

func TestAFastWriterIsSlowedAndItsLastValueArrives(t *testing.T) {
	url := duovartest.Start(t, duovartest.Settings("limits: {messages_per_second: 10}")).URL
	writer, reader := join(t, url), join(t, url)
	writer.set("x", "10000")
	reader.expect("x=10000")
	var lines []string
	for i := range 2001 {
		lines = append(lines, setLine("x", strconv.Itoa(i)))
	}
	writer.send(lines...)
	if got := len(reader.skipTo("x=2000")); got > 200 {
		t.Errorf("%d writes got through", got)
	}
}

func TestASlowReaderGetsTheLatestValuesAndHoldsNobodyUp(t *testing.T) {
	url := duovartest.Start(t, unlimited).URL
	writer, quick, slow := join(t, url), join(t, url), join(t, url)
	const writes = 150 // of 100 kB, which is more than any socket buffers
	value := func(i int) string { return fmt.Sprintf(`"%0*d"`, scratch.MaxDigits, i) }
	for i := 1; i <= writes; i++ {
		writer.set("big", value(i))
		quick.expect("big=" + value(i))
	}
	if got := len(slow.skipTo("big=" + value(writes))); got >= writes-1 {
		t.Errorf("all %d values were kept for the slow reader", got)
	}
}

func TestCloseCodes(t *testing.T) {
	url := duovartest.Start(t, duovartest.Settings(`{listed_games_only: true, games: {"123": {}}, origins: ["https://a.example"]}`)).URL
	hello := func(project, user string) string {
		return fmt.Sprintf(`{"method":"handshake","project_id":%s,"user":%s}`, project, user)
	}
	half := strings.Repeat(" ", scratch.MaxFrame/2+1)
	for name, test := range map[string]struct {
		header http.Header
		frames []string
		want   websocket.StatusCode
	}{
		"not JSON":           {frames: []string{"hello"}, want: 4000},
		"not an object":      {frames: []string{"null"}, want: 4000},
		"unknown method":     {frames: []string{handshake, `{"method":"get"}`}, want: 4000},
		"no handshake":       {frames: []string{setLine("x", "1")}, want: 4000},
		"two handshakes":     {frames: []string{handshake, handshake}, want: 4000},
		"name without cloud": {frames: []string{handshake, `{"method":"set","name":"x","value":1}`}, want: 4000},
		"user with a space":  {frames: []string{hello("123", `"a b"`)}, want: 4002},
		"user a number":      {frames: []string{hello("123", "5")}, want: 4002},
		"empty project":      {frames: []string{hello(`""`, `"a"`)}, want: 4004},
		"unlisted project":   {frames: []string{hello("124", `"a"`)}, want: 4004},
		"unlisted origin":    {header: http.Header{"Origin": {"https://b.example"}}, want: 4004},
		"Scratch login":      {header: http.Header{"Cookie": {"a=b; scratchsessionsid=made-up"}}, want: 4005},
		"too many bytes":     {frames: []string{handshake, strings.Repeat(half, 2)[:scratch.MaxFrame-1000], half, half, half, half}, want: 4003},
		"too large":          {frames: []string{half + half}, want: 1009},
	} {
		t.Run(name, func(t *testing.T) {
			p := dial(t, url, test.header)
			for _, frame := range test.frames {
				p.send(frame)
			}
			p.expectClose(test.want)
		})
	}
}

func TestConnectionsPerAddressCoverScratch(t *testing.T) {
	url := duovartest.Start(t, duovartest.Settings("limits: {connections_per_address: 1}")).URL
	join(t, url)
	dial(t, url, nil).expectClose(4003)
}
