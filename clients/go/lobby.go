package duovar

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/duovar/duovar/clients/wire"
)

// Listing is a public room that can be joined.
type Listing = wire.Listing

// Rooms yields the open public rooms, oldest first, fetching them a page at a time.
func (c *Client) Rooms(ctx context.Context) iter.Seq2[Listing, error] {
	return pages(ctx, c, wire.Request{Op: wire.OpRooms}, func(page *wire.OK) []Listing { return page.Rooms })
}

// Lobby yields all open public rooms, oldest first, and again whenever they change.
// It ends with an error, which is ctx's if that ends.
func (c *Client) Lobby(ctx context.Context) iter.Seq2[[]Listing, error] {
	return func(yield func([]Listing, error) bool) {
		w, err := c.Watch(ctx, "lobby.")
		if err != nil {
			yield(nil, err)
			return
		}
		defer w.Stop()
		rooms := map[string]Listing{}
		for changes := w.Current; err == nil; changes, err = w.take(ctx, allPending) {
			for _, v := range changes {
				var room Listing
				if v.Deleted {
					delete(rooms, v.Name)
				} else if wire.Unmarshal(v.Value, &room) == nil {
					rooms[v.Name] = room
				}
			}
			if !yield(slices.SortedFunc(maps.Values(rooms), func(a, b Listing) int { return cmp.Compare(a.Order, b.Order) }), nil) {
				return
			}
		}
		yield(nil, err)
	}
}
