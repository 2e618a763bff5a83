// Command example is a game server for a sealed-bid auction, which needs a referee: nobody may see a
// bid before all are in. A player opens a WebSocket, sends {"token":…,"bid":…} and is told the result.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/clients/gameserver"
)

var (
	natsURL  = flag.String("nats-url", nats.DefaultURL, "duovar's NATS server")
	adminKey = flag.String("nkey", "duovar-data/admin.nk", "the admin's nkey seed `file`")
	listen   = flag.String("listen", "127.0.0.1:0", "the `address` that players connect to")
	bidTime  = flag.Duration("bid-time", 30*time.Second, "how long players have to bid")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	signIn, err := nats.NkeyOptionFromSeed(*adminKey)
	if err != nil {
		return fmt.Errorf("name admin.nk in duovar's data folder with -nkey: %w", err)
	}
	conn, err := nats.Connect(*natsURL, signIn, nats.MaxReconnects(-1), nats.ReconnectWait(250*time.Millisecond))
	if err != nil {
		return fmt.Errorf("start duovar, and give its NATS address in -nats-url: %w", err)
	}
	defer conn.Close()
	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		return err
	}

	address := "ws://" + listener.Addr().String()
	server, err := gameserver.Register(ctx, conn, gameserver.Config{Game: "auction", Address: address, Capacity: 100, Open: open})
	if err != nil {
		return err
	}
	fmt.Println("Taking bids at", address)
	web := &http.Server{Handler: door{server}, ReadHeaderTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	server.Shutdown(context.Background()) // every auction ends within bidTime
	return errors.Join(err, web.Close())
}

// door takes players' connections.
type door struct{ server *gameserver.Server }

func (d door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The token is the only credential, so a page from any site may connect.
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{OriginPatterns: []string{"*"}})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	ctx, cancel := context.WithTimeout(r.Context(), *bidTime)
	defer cancel()
	var offer struct {
		Token string `json:"token"`
		Bid   uint32 `json:"bid"`
	}
	if wsjson.Read(ctx, conn, &offer) != nil {
		return
	}
	seat, err := d.server.Admit(offer.Token)
	if err != nil {
		_ = wsjson.Write(ctx, conn, map[string]string{"error": err.Error()})
		return
	}
	auction := seat.Room.State.(*auction)
	select {
	case auction.bids <- bid{seat.Number, offer.Bid, conn}:
		<-seat.Room.Context().Done()
		_ = conn.Close(websocket.StatusNormalClosure, "")
	case <-seat.Room.Context().Done():
	}
}
