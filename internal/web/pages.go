package web

import (
	"fmt"
	"net/http"

	"github.com/duovar/duovar/clients/demo"
	"github.com/duovar/duovar/clients/js"
)

// pages answers every request that is not a WebSocket upgrade.
func pages(ready func() bool, admin http.HandlerFunc) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(demo.Files))
	mux.HandleFunc("GET /duovar.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		w.Header().Set("Access-Control-Allow-Origin", "*") // a module from another origin needs it
		_, _ = w.Write(js.Source)
	})
	for _, pattern := range []string{"GET /admin/", "POST /admin/", "GET /metrics"} {
		mux.Handle(pattern, admin)
	}
	mux.HandleFunc("GET /livez", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintln(w, "ok")
	})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if !ready() {
			http.Error(w, "Not ready: waiting for the node that holds the store.", http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	mux.HandleFunc("GET "+playerPath, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Upgrade", "websocket")
		http.Error(w, "This is a WebSocket address. A proxy in front of it must pass on the Upgrade header.", http.StatusUpgradeRequired)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		mux.ServeHTTP(w, r)
	})
}
