// Package recorded holds one run of the whole suite on real brokers, compiled
// into the program. scripts/record makes the files.
package recorded

import (
	"embed"
	"slices"
	"sync"

	"ackscope/runs"
)

//go:embed *.json.gz
var files embed.FS

var list = sync.OnceValue(func() []runs.Entry {
	entries, _ := runs.List(files, "recorded") // an embedded folder can always be listed
	return entries
})

// List returns the recordings.
func List() []runs.Entry { return slices.Clone(list()) }
