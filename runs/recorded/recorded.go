// Package recorded holds runs on real brokers, compiled into the program: the whole suite, as
// scripts/record makes it on the lab, and some runs on a RabbitMQ 4.3, which the lab cannot install.
package recorded

import (
	"embed"
	"io/fs"
	"path"
	"slices"
	"sync"

	"ackscope/runs"
)

//go:embed *.json.gz rabbitmq-4.3/*.json.gz
var files embed.FS

var list = sync.OnceValue(func() (all []runs.Entry) {
	// An embedded folder can always be opened and listed.
	for _, name := range []string{".", "rabbitmq-4.3"} {
		folder, _ := fs.Sub(files, name)
		entries, _ := runs.List(folder, path.Join("recorded", name))
		all = append(all, entries...)
	}
	return all
})

// List returns the recordings.
func List() []runs.Entry { return slices.Clone(list()) }
