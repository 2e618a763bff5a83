package admin_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/golang-jwt/jwt/v5"
	"github.com/nats-io/nats.go"

	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/duovartest"
	"github.com/duovar/duovar/internal/admin"
	"github.com/duovar/duovar/internal/broker"
	"github.com/duovar/duovar/internal/natstest"
	"github.com/duovar/duovar/internal/server"
	"github.com/duovar/duovar/internal/settings"
)

var secret = strings.Repeat("s", 32)

const withAccounts = "games: {chess: {accounts: {secret_env: CHESS_SECRET}, queues: {default: {grace: 1m}}}}"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func connect(t *testing.T, remote broker.Remote) *nats.Conn {
	conn := must(remote.Connect(nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})))
	t.Cleanup(conn.Close)
	return conn
}

func ask(t *testing.T, data, game string, request wire.AdminRequest) *admin.Answer {
	return must(admin.Ask(t.Context(), connect(t, must(broker.Admin(data))), game, request))
}

func token(t *testing.T, data, scope string) string {
	return ask(t, data, "", wire.AdminRequest{Op: wire.OpToken, Scope: scope, TTL: 3_600_000}).Token
}

func account(name, secret string) duovar.Option {
	claims := jwt.MapClaims{"sub": name, "name": name, "game": "chess", "exp": time.Now().Add(time.Hour).Unix()}
	return duovar.WithToken(must(jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret))))
}

func dial(t *testing.T, url, game string, with ...duovar.Option) *duovar.Client {
	c := must(duovar.Dial(t.Context(), url, game, with...))
	t.Cleanup(c.Close)
	return c
}

func play(t *testing.T, a, b *duovar.Client, with ...duovar.Option) (*duovar.Match, *duovar.Match) {
	first := make(chan *duovar.Match)
	go func() { first <- must(a.Queue(t.Context(), with...)) }()
	second := must(b.Queue(t.Context(), with...))
	return <-first, second
}

// fetch posts a body, or gets without one.
func fetch(t *testing.T, url, token, body string) (int, string) {
	request := must(http.NewRequestWithContext(t.Context(), map[bool]string{true: "GET", false: "POST"}[body == ""], url, strings.NewReader(body)))
	if request.Close = true; token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func eventually(t *testing.T, problem func() string) {
	t.Helper()
	for deadline, tick := time.Now().Add(20*time.Second), time.Tick(20*time.Millisecond); ; <-tick {
		found := problem()
		if found == "" {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(found)
		}
	}
}

func scrapeUntil(t *testing.T, url, token string, lines ...string) (page string) {
	t.Helper()
	eventually(t, func() string {
		_, page = fetch(t, url+"/metrics", token, "")
		for _, line := range lines {
			if !strings.Contains(page, "\n"+line+"\n") {
				return fmt.Sprintf("no %s in:\n%s", line, strings.Join(regexp.MustCompile(`(?m)^duovar.*`).FindAllString(page, -1), "\n"))
			}
		}
		return ""
	})
	return page
}

func TestEachTokenOpensOnlyItsOwnDoors(t *testing.T) {
	s := duovartest.Start(t)
	dashboard, scraper := token(t, s.Data, wire.ScopeDashboard), token(t, s.Data, wire.ScopeMetrics)
	guest, foreign := dial(t, s.URL, "chess").Token(), token(t, duovartest.Start(t).Data, wire.ScopeDashboard)
	const call, census = "/admin/api/call", `{"op":"census"}`
	for _, test := range []struct {
		path, token, body string
		want              int
	}{
		{"/admin", "", "", 200},
		{"/metrics", scraper, "", 200},
		{"/metrics", dashboard, "", 200},
		{call, dashboard, census, 200},
		{"/admin/api/nodes", dashboard, "", 200},
		{"/metrics", "", "", 401},
		{"/metrics?access_token=" + scraper, "", "", 401},
		{"/admin/api/nodes", "", "", 401},
		{call, "", census, 401},
		{call, scraper, census, 401},
		{call, guest, census, 401},
		{call, foreign, census, 401},
		{call, dashboard, `{"op":"token","scope":"dashboard","ttl_ms":1000000}`, 403},
		{call, dashboard, `{"op":"census","op":"retire_keys","keep":1}`, 403},
		{call + "?game=chess", dashboard, `{"op":"set","name":"shared.x","value":1}`, 403},
		{call, dashboard, "{", 400},
	} {
		if got, body := fetch(t, s.HTTPURL+test.path, test.token, test.body); got != test.want {
			t.Errorf("%.30s %s: %d %.200s, want %d", test.path, test.body, got, body, test.want)
		}
	}

	ask(t, s.Data, "", wire.AdminRequest{Op: wire.OpRevoke})
	fresh := token(t, s.Data, wire.ScopeDashboard)
	check := func() string {
		old, _ := fetch(t, s.HTTPURL+call, dashboard, census)
		if current, _ := fetch(t, s.HTTPURL+call, fresh, census); old != 401 || current != 200 {
			return fmt.Sprintf("the revoked token gives %d, and the new one %d", old, current)
		}
		return ""
	}
	eventually(t, check)
	if s.Restart(); check() != "" {
		t.Error("after a restart", check())
	}
}

func TestARestartDoesNotHurryANewKey(t *testing.T) {
	s := duovartest.Start(t)
	before := dial(t, s.URL, "chess").Token()
	ask(t, s.Data, "", wire.AdminRequest{Op: wire.OpRotateKeys})
	s.Restart()
	_, err := admin.Ask(t.Context(), connect(t, must(broker.Admin(s.Data))), "", wire.AdminRequest{Op: wire.OpRetireKeys, Keep: 1})
	if !errors.Is(err, duovar.ErrConflict) || dial(t, s.URL, "chess", duovar.WithToken(before)).Token() != before {
		t.Errorf("the new key is no longer waiting: %v", err)
	}
}

func TestOnlyAdminsModerate(t *testing.T) {
	s := duovartest.Start(t)
	player := dial(t, s.URL, "chess")
	watcher := connect(t, broker.Remote{URL: s.NATSURL, NKey: s.WatchKey})
	for _, op := range []string{wire.OpBan, wire.OpErase, wire.OpSurvey, wire.OpToken} {
		request := wire.AdminRequest{Op: op, Player: player.Player(), Of: "players"}
		if got := must(watcher.Request("duovar.chess.read", wire.Marshal(&request), time.Minute)).Data; !bytes.Contains(got, []byte(wire.CodeForbidden)) {
			t.Errorf("a watcher's %s: %s", op, got)
		}
	}
	// Rights to one game's subject are not rights to the server.
	_, err := admin.Ask(t.Context(), connect(t, must(broker.Admin(s.Data))), "chess", wire.AdminRequest{Op: wire.OpRotateKeys})
	if !errors.Is(err, &wire.Error{Code: wire.CodeUnknownOp}) {
		t.Errorf("rotating on a game's subject: %v", err)
	}
}

func TestBansAndMatchesOutlastARestartThatChangesTheBackEndsKey(t *testing.T) {
	t.Setenv("CHESS_SECRET", secret)
	s := duovartest.Start(t, duovartest.Settings(withAccounts))
	ada, bo := play(t, dial(t, s.URL, "chess", account("ada", secret)), dial(t, s.URL, "chess", account("bo", secret)))
	ask(t, s.Data, "chess", wire.AdminRequest{Op: wire.OpBan, Player: "@cy", Reason: "spam"})

	newer := strings.Repeat("n", 32)
	t.Setenv("CHESS_SECRET", newer)
	s.Restart(duovartest.Settings(withAccounts + "\npublic_metrics: true"))
	if err := ada.Send(t.Context(), "e4"); err != nil {
		t.Fatal(err)
	}
	for range bo.Messages() {
		break
	}
	if err := bo.Err(); err != nil {
		t.Errorf("the match ended: %v", err)
	}
	scrapeUntil(t, s.HTTPURL, "", `duovar_matches_running{game="chess",queue="default"} 1`, `duovar_players_online{game="chess"} 2`)
	if _, err := duovar.Dial(t.Context(), s.URL, "chess", account("di", secret)); !errors.Is(err, duovar.ErrBadToken) {
		t.Errorf("a newcomer with the old key: %v", err)
	}
	if _, err := duovar.Dial(t.Context(), s.URL, "chess", account("cy", newer)); err == nil || !strings.Contains(err.Error(), "banned: spam") {
		t.Errorf("the banned player: %v", err)
	}
}

func TestGuestsOffCoversEveryWayInButAdmins(t *testing.T) {
	t.Setenv("CHESS_SECRET", secret)
	s := duovartest.Start(t)
	earlier := dial(t, s.URL, "chess").Token()
	s.Restart(duovartest.Settings("games: {chess: {guests: false, accounts: {secret_env: CHESS_SECRET}}}"))
	for _, token := range []string{"", earlier} {
		if _, err := duovar.Dial(t.Context(), s.URL, "chess", duovar.WithToken(token)); err == nil || !strings.Contains(err.Error(), "takes no guests") {
			t.Errorf("a guest: %v", err)
		}
	}
	dial(t, s.URL, "chess", account("ada", secret))
	bot := dial(t, s.NATSURL, "chess", duovar.WithNATS(connect(t, must(broker.Admin(s.Data)))))
	must(bot.Set(t.Context(), "shared.☁ score", 1))

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	scratch, _, err := websocket.Dial(ctx, s.URL, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = scratch.CloseNow() }()
	_ = scratch.Write(ctx, websocket.MessageText, []byte(`{"method":"handshake","project_id":"chess","user":"cat"}`+"\n"+`{"method":"set","name":"☁ score","value":2}`))
	if _, frame, err := scratch.Read(ctx); websocket.CloseStatus(err) != 4004 {
		t.Errorf("a Scratch client got %s, %v", frame, err)
	}
	if got := must(bot.Get(t.Context(), "shared.☁ score")).Value; string(got) != "1" {
		t.Errorf("it wrote %s", got)
	}
}

type lockedLog struct {
	sync.Mutex
	text []byte
}

func (l *lockedLog) Write(line []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	l.text = append(l.text, line...)
	return len(line), nil
}

func TestMetricsCountAndNeitherTheyNorTheLogTell(t *testing.T) {
	t.Setenv("CHESS_SECRET", secret)
	var log lockedLog
	s := must(server.Start(t.Context(), server.Config{
		Listen: "127.0.0.1:0", NATSListen: "127.0.0.1:0", Data: t.TempDir(), Settings: must(settings.Parse("test", []byte(withAccounts))),
		Log: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}))
	t.Cleanup(s.Stop)
	ada, guest, host := dial(t, s.WebSocket, "chess", account("ada", secret)), dial(t, s.WebSocket, "chess"), dial(t, s.WebSocket, "chess")
	room := must(host.CreateRoom(t.Context(), duovar.WithPrivate()))
	play(t, ada, guest)
	for i := range 3 {
		invented := fmt.Sprint("invented", i)
		play(t, dial(t, s.WebSocket, invented), dial(t, s.WebSocket, invented), duovar.WithQueue(invented))
		play(t, dial(t, s.WebSocket, "chess"), dial(t, s.WebSocket, "chess"), duovar.WithQueue(invented))
	}
	if _, err := duovar.Dial(t.Context(), s.WebSocket, "invented", duovar.WithToken(ada.Token())); !errors.Is(err, duovar.ErrBadToken) {
		t.Errorf("a token of another game: %v", err)
	}
	operator := token(t, s.Data, wire.ScopeDashboard)
	fetch(t, s.HTTP+"/admin/api/call?game=chess", operator, `{"op":"remove","player":"@ada"}`)

	page := scrapeUntil(t, s.HTTP, operator,
		`duovar_players_online{game="(unlisted)"} 6`,
		`duovar_players_online{game="chess"} 8`,
		`duovar_matches_running{game="(unlisted)",queue="(unlisted)"} 3`,
		`duovar_matches_started_total{game="chess",queue="(unlisted)"} 3`,
		`duovar_matches_running{game="chess",queue="default"} 0`,
		`duovar_matches_ended_total{game="chess",queue="default",reason="opponent_left"} 1`,
		`duovar_players_waiting{game="chess",queue="default"} 0`,
		`duovar_wait_seconds_bucket{game="chess",queue="default",le="300"} 2`,
		`duovar_refusals_total{code="bad_token"} 1`,
		`duovar_hang_ups_total{code="4403"} 1`,
		`duovar_sessions 14`)
	log.Lock()
	defer log.Unlock()
	if !bytes.Contains(log.text, []byte("op=remove game=chess player=@ada")) {
		t.Errorf("the removal is not in the log:\n%s", log.text)
	}
	for _, hidden := range []string{secret, ada.Token(), guest.Token(), operator, room.Roster().Code, "invented"} {
		if hidden = hidden[strings.LastIndex(hidden, ".")+1:]; strings.Contains(page+string(log.text), hidden) {
			t.Errorf("%q is in the metrics or the log", hidden)
		}
	}

	manual := string(must(os.ReadFile("../../docs/operations.md")))
	exported := regexp.MustCompile(`# TYPE (duovar_\w+)`).FindAllStringSubmatch(page, -1)
	for _, name := range exported {
		if !strings.Contains(manual, "| `"+name[1]+"` |") {
			t.Errorf("the manual lacks %s", name[1])
		}
	}
	if listed := strings.Count(manual, "| `duovar_"); listed != len(exported) {
		t.Errorf("the manual lists %d metrics, and there are %d", listed, len(exported))
	}
}

func TestEveryNodeOfAClusterTakesTheTokenAndOnlyTheOwnerCountsPlayers(t *testing.T) {
	url := natstest.StartCluster(t).URL
	owner, standby := duovartest.Start(t, duovartest.Cluster(url, 3)), duovartest.Start(t, duovartest.Cluster(url, 3))
	conn := connect(t, broker.Remote{URL: url})
	key := must(admin.Ask(t.Context(), conn, "", wire.AdminRequest{Op: wire.OpToken, Scope: wire.ScopeMetrics, TTL: 3_600_000})).Token
	player := dial(t, standby.URL, "chess")
	scrapeUntil(t, owner.HTTPURL, key, "duovar_owner 1", "duovar_sessions 0", `duovar_players_online{game="(unlisted)"} 1`)
	if page := scrapeUntil(t, standby.HTTPURL, key, "duovar_owner 0", "duovar_nodes 2", "duovar_sessions 1"); strings.Contains(page, "players_online") {
		t.Error("the standby counts the player too")
	}
	must(admin.Ask(t.Context(), conn, "chess", wire.AdminRequest{Op: wire.OpBan, Player: player.Player()}))
	if <-player.Done(); !strings.Contains(player.Err().Error(), "banned") {
		t.Error(player.Err())
	}
}

func TestListedGamesComeFirstAndThenTheBusiest(t *testing.T) {
	s := duovartest.Start(t, duovartest.Settings("games: {yak: , zoo: }"))
	want := []string{"zoo", "yak", "x busy"}
	for _, game := range []string{"zoo", "x busy", "x busy"} {
		dial(t, s.URL, game)
	}
	for i := range 55 {
		want = append(want, fmt.Sprintf("b%02d", i))
		dial(t, s.URL, want[len(want)-1])
	}
	for i := range 50 {
		want = append(want, fmt.Sprintf("a%02d", i))
		dial(t, s.URL, want[len(want)-1]).Close()
	}
	conn := connect(t, must(broker.Admin(s.Data)))
	eventually(t, func() string {
		var got []string
		for request := (wire.AdminRequest{Op: wire.OpSurvey, Of: "games"}); ; {
			page := must(admin.Ask(t.Context(), conn, "", request))
			for _, row := range page.Rows {
				got = append(got, strings.Split(string(row), `"`)[3])
			}
			if request.After = page.Next; page.Next == "" {
				break
			}
		}
		if !slices.Equal(got, want) {
			return fmt.Sprintf("got %q, want %q", got, want)
		}
		return ""
	})
}
