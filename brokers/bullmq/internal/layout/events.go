package layout

import (
	"context"
	"strconv"

	"github.com/gomodule/redigo/redis"
)

// Event is an entry of a queue's events stream. Fields that an event lacks are empty.
type Event struct {
	// ID is the entry's place in the stream.
	ID   string
	Name string `redis:"event"`
	Job  string `redis:"jobId"`
	// Previous is the state that the job has left.
	Previous     string `redis:"prev"`
	FailedReason string `redis:"failedReason"`
}

// LatestEvents gives up to that many from the end of the stream, the newest first.
func (q Queue) LatestEvents(ctx context.Context, most int) ([]Event, error) {
	return q.readEvents(ctx, newCommand("XREVRANGE", q.base+"events", "+", "-", "COUNT", strconv.Itoa(most)))
}

// EventsFrom gives up to that many, from the entry with that id on. If BullMQ has trimmed that entry away,
// they begin with a later one.
func (q Queue) EventsFrom(ctx context.Context, id string, most int) ([]Event, error) {
	return q.readEvents(ctx, newCommand("XRANGE", q.base+"events", id, "+", "COUNT", strconv.Itoa(most)))
}

func (q Queue) readEvents(ctx context.Context, c command) ([]Event, error) {
	entries, err := redis.Values(q.server.do(ctx, c))
	if err != nil {
		return nil, err
	}
	events := make([]Event, len(entries))
	for i, entry := range entries {
		parts, err := redis.Values(entry, nil)
		if err != nil {
			return nil, err
		}
		var fields []any
		if _, err := redis.Scan(parts, &events[i].ID, &fields); err != nil {
			return nil, err
		}
		if err := redis.ScanStruct(fields, &events[i]); err != nil {
			return nil, err
		}
	}
	return events, nil
}
