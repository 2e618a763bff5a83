// Package admin is the operator's way in: the dashboard and the metrics over HTTP, and `duovar admin` over NATS.
//
// Over HTTP the only credential is a token in the Authorization header. No browser adds that by itself,
// and neither the peer's address nor a cookie counts for anything, so a hostile page gains
// nothing from a forged request or from rebinding its name to this host.
package admin

import (
	"embed"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/metrics"
	"github.com/duovar/duovar/internal/node"
	"github.com/duovar/duovar/internal/settings"
)

// Path is where the dashboard is.
const Path = "/admin/"

// policy leaves the page its own files and API, and no way to turn text into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

//go:embed dashboard
var files embed.FS

// A dashboard's token can look and moderate. It cannot make tokens, touch the keys or write variables.
var (
	looking    = []string{wire.OpCensus, wire.OpSurvey, wire.OpList}
	moderating = []string{wire.OpRemove, wire.OpBan, wire.OpUnban, wire.OpErase}
)

type pages struct {
	node *node.Node
	log  *slog.Logger
}

// Handler serves /admin and /metrics.
func Handler(n *node.Node, s *settings.Settings, log *slog.Logger) http.Handler {
	p := pages{n, log}
	dashboard, _ := fs.Sub(files, "dashboard") // the name is valid
	scrape := metrics.Handler(n).ServeHTTP
	if !s.PublicMetrics {
		scrape = p.guard(wire.ScopeMetrics, scrape)
	}
	mux := http.NewServeMux()
	mux.Handle("GET "+Path, http.StripPrefix(Path, http.FileServerFS(dashboard)))
	mux.HandleFunc("POST "+Path+"api/call", p.guard(wire.ScopeDashboard, p.call))
	mux.HandleFunc("GET "+Path+"api/nodes", p.guard(wire.ScopeDashboard, p.nodes))
	mux.HandleFunc("GET /metrics", scrape)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		mux.ServeHTTP(w, r)
	})
}

func (p pages) guard(scope string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if has := p.node.Gateway().Operator(strings.TrimSpace(token)); strings.EqualFold(scheme, "Bearer") && (has == scope || has == wire.ScopeDashboard) {
			next(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		refuse(w, http.StatusUnauthorized, wire.Errorf(wire.CodeBadToken,
			`this needs the header "Authorization: Bearer TOKEN", with a current token from: duovar admin token %s`, scope))
	}
}

// call passes the body to the owner, as a request about the game in the query, if there is one.
func (p pages) call(w http.ResponseWriter, r *http.Request) {
	game := r.URL.Query().Get("game")
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, wire.MaxFrame))
	if err != nil {
		refuse(w, http.StatusRequestEntityTooLarge, wire.Errorf(wire.CodeTooLarge, "send one request of at most %d bytes", wire.MaxFrame))
		return
	}
	var request wire.Request
	if refusal := request.Parse(body); refusal != nil {
		refuse(w, http.StatusBadRequest, refusal)
		return
	}
	moderates := slices.Contains(moderating, request.Op)
	if !moderates && !slices.Contains(looking, request.Op) {
		refuse(w, http.StatusForbidden, wire.Errorf(wire.CodeForbidden, "the dashboard cannot %.40q: use the command line", request.Op))
		return
	}
	answer, err := p.node.Call(r.Context(), &link.Call{Game: game, Admin: true, Request: body})
	if err != nil {
		refuse(w, http.StatusServiceUnavailable, wire.Errorf(wire.CodeUnavailable, "the owner does not answer"))
		return
	}
	if event, _ := wire.Decode(answer); moderates && event != nil && event.Ev() == "ok" {
		p.log.Info("moderated from the dashboard", "op", request.Op, "game", game, "player", request.Player)
	}
	reply(w, http.StatusOK, answer)
}

// nodes needs no owner, so it answers when that is the trouble.
func (p pages) nodes(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, wire.Marshal(struct {
		Self  string        `json:"self"`
		Nodes []node.Member `json:"nodes"`
	}{p.node.ID(), p.node.Nodes()}))
}

func refuse(w http.ResponseWriter, status int, why *wire.Error) { reply(w, status, wire.Encode(why)) }

func reply(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}
