package link

import (
	"fmt"

	"github.com/tinylib/msgp/msgp"
)

// Messages are MessagePack maps with one-letter keys, so that a field can be added without upsetting an older node.
// Encoding by reflection took a fifteenth of a match's time. Run `go generate` after changing a message.
//
//go:generate go run github.com/tinylib/msgp@v1.6.5 -file . -o codec_gen.go -io=false -tests=false
//msgp:ignore Packet
//msgp:limit arrays:1048576
//msgp:replace heartbeat.Presence with:uint8

// Encode returns the bytes of one of this package's messages.
func Encode(message msgp.Marshaler) []byte {
	data, err := message.MarshalMsg(nil)
	if err != nil {
		panic(fmt.Errorf("link: encoding %T: %w", message, err))
	}
	return data
}

// Decode is the reverse of Encode. It reuses the room in the message's lists, which must hold only zeros.
func Decode(data []byte, message msgp.Unmarshaler) error {
	_, err := message.UnmarshalMsg(data)
	return err
}
