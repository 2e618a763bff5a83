package web

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/settings"
	"github.com/duovar/duovar/internal/socket"
)

const playerPath = "/v1/"

// route takes upgrades before any ServeMux can tidy their path: a game may be called "a//b".
func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		if passOf(r).refusal != nil {
			w.Header().Set("Connection", "close")
		}
		s.pages.ServeHTTP(w, r)
		return
	}
	select {
	case <-s.opened:
	case <-r.Context().Done():
		http.Error(w, "The server is still starting. Try again.", http.StatusServiceUnavailable)
		return
	}
	endpoint := s.endpoint(r)
	if endpoint == nil {
		http.Error(w, "Connect to /v1/GAME.", http.StatusNotFound)
		return
	}
	options, open := s.terms(endpoint, r, passOf(r))
	s.sockets.Accept(w, r, options, open)
}

// shortcut takes an upgrade that needs no waiting and no HTTP error. Any other goes on to route.
func (s *Server) shortcut(a *socket.Arrival) bool {
	if !s.isOpen() {
		return false
	}
	endpoint := s.endpoint(&a.Request)
	if endpoint == nil {
		return false
	}
	pass := s.gate.admit(a.Peer)
	if pass.refusal != nil {
		pass.release()
		return false
	}
	a.Accept(s.terms(endpoint, &a.Request, pass))
	return true
}

func (s *Server) endpoint(r *http.Request) *Endpoint {
	if strings.HasPrefix(r.URL.Path+"/", playerPath) {
		return s.players
	}
	return s.backend.Scratch
}

// terms refuse only after upgrading, since a browser hides the status of a failed upgrade from its page.
func (s *Server) terms(endpoint *Endpoint, r *http.Request, pass *pass) (socket.Options, socket.Open) {
	forwarded := r.Header.Values("X-Forwarded-For")
	if pass.proxied {
		pass.assign(forwardedClient(pass.peer, forwarded, s.config.Settings.TrustedProxies))
	} else if len(forwarded) > 0 && (pass.peer.IsLoopback() || pass.peer.IsPrivate()) {
		s.warnOfProxy.Do(func() {
			s.config.Log.Warn("all players behind this proxy count as one address; list it under trusted_proxies", "proxy", pass.peer)
		})
	}
	refusal := cmp.Or(pass.refusal, checkOrigin(r, s.config.Settings.Origins))
	options := socket.Options{MaxFrame: endpoint.MaxFrame, TooLarge: endpoint.TooLarge, Done: pass.keep()}
	return options, func(conn *socket.Conn) socket.Handler {
		if refusal != nil {
			endpoint.Refuse(conn, refusal)
			return nil
		}
		return endpoint.Open(conn, r, pass.name())
	}
}

// checkOrigin passes the server's own pages, and clients that are not browsers and so name no origin.
func checkOrigin(r *http.Request, allowed []string) *wire.Error {
	origin := strings.ToLower(r.Header.Get("Origin"))
	_, host, _ := strings.Cut(origin, "://")
	matches := func(pattern string) bool {
		ok, _ := path.Match(pattern, origin)
		return ok
	}
	if len(allowed) == 0 || origin == "" || strings.EqualFold(host, r.Host) || slices.ContainsFunc(allowed, matches) {
		return nil
	}
	return wire.Errorf(wire.CodeForbidden, "pages from %.200q may not connect; add that under origins in the server's settings", origin)
}

func playerEndpoint(rules *settings.Settings, backend Backend) *Endpoint {
	return &Endpoint{
		MaxFrame: wire.MaxFrame,
		TooLarge: wire.Encode(wire.Errorf(wire.CodeTooLarge, "a frame may have at most %d bytes; split the data", wire.MaxFrame)),
		Refuse:   refusePlayer,
		Open: func(conn *socket.Conn, r *http.Request, address string) socket.Handler {
			game := strings.TrimPrefix(r.URL.Path, playerPath)
			refusal := rules.Admits(game)
			if strings.Count(r.URL.EscapedPath(), "/") != 2 {
				refusal = wire.Errorf(wire.CodeBadName, "the path must be /v1/GAME, with any slash in the name written as %%2F; give a client library only ws://HOST, since it adds the path")
			}
			if refusal != nil {
				refusePlayer(conn, refusal)
				return nil
			}
			return backend.Play(conn, strings.Clone(game), address) // a copy, which does not keep the request alive
		},
	}
}

func refusePlayer(conn *socket.Conn, why *wire.Error) {
	conn.Write(false, wire.Encode(why))
	if why.Code == wire.CodeTooMany {
		conn.Close(wire.CloseOverLimit, why.Message)
	} else {
		conn.Close(wire.CloseForbidden, why.Message)
	}
}
