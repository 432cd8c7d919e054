package decoder

import (
	"strconv"

	"github.com/cespare/xxhash/v2"
)

// A key is how an observer knows a message when it comes again: by its message-id
// property, or without one by a hash of its queue and its body.

// KeyOf is the key of a message that has an id.
func KeyOf(id string) string { return "id " + id }

// KeyOfBody is the key of a message that has no id, when it is delivered from that queue.
func KeyOfBody(queue string, body []byte) string {
	var hash xxhash.Digest
	startHash(&hash, queue)
	_, _ = hash.Write(body)
	return keyOfHash(&hash)
}

// startHash makes a hash ready for the body of a message from that queue.
func startHash(hash *xxhash.Digest, queue string) {
	hash.Reset()
	_, _ = hash.WriteString(queue + "\x00")
}

func keyOfHash(hash *xxhash.Digest) string { return "hash " + strconv.FormatUint(hash.Sum64(), 16) }
