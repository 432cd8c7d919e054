package layout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"

	"ackscope/brokers/bullmq/internal/library"
)

// DefaultPrefix begins the keys of a queue, unless its app sets another.
const DefaultPrefix = "bull"

// batchSize is how many keys one command is about.
const batchSize = 1000

// The ends of the keys that hold the ids of jobs, and of a queue's other keys.
var (
	lists     = []string{"wait", "paused", "active"}
	sets      = []string{"prioritized", "delayed", "completed", "failed"}
	otherKeys = []string{"marker", "meta", "id", "events", "stalled", "stalled-check", "pc", "limiter"}
)

// Queue is the keys of one queue.
type Queue struct {
	server *Server
	// base is all of a key but its last part, as in "bull:emails:".
	base string
}

// Queue takes a queue's name. One with another prefix is written PREFIX:NAME, since a name itself has no colon.
func (s *Server) Queue(name string) Queue {
	if !strings.Contains(name, ":") {
		name = DefaultPrefix + ":" + name
	}
	return Queue{server: s, base: name + ":"}
}

// QueueNames lists the queues, as Queue takes them. It goes through all of the database's keys.
func (s *Server) QueueNames(ctx context.Context) (names []string, _ error) {
	for cursor := "0"; ; {
		page, err := redis.Values(s.do(ctx, newCommand("SCAN", cursor, "MATCH", "*:*:meta", "COUNT", fmt.Sprint(batchSize))))
		if err != nil {
			return nil, err
		}
		var keys []string
		if _, err := redis.Scan(page, &cursor, &keys); err != nil {
			return nil, err
		}
		for _, key := range keys {
			name := strings.TrimSuffix(key, ":meta")
			if short := strings.TrimPrefix(name, DefaultPrefix+":"); !strings.Contains(short, ":") {
				name = short
			}
			names = append(names, name)
		}
		if cursor == "0" {
			slices.Sort(names)
			return slices.Compact(names), nil
		}
	}
}

// Meta is what a queue says of itself.
type Meta struct {
	// Exists is false if the key is missing, or is not BullMQ's.
	Exists bool
	// Version is that of the library that has last opened the queue. Early releases of 5 leave it empty.
	Version  string
	IsPaused bool
}

// Meta reads the key of that name.
func (q Queue) Meta(ctx context.Context) (Meta, error) {
	fields, err := redis.StringMap(q.server.do(ctx, newCommand("HGETALL", q.base+"meta")))
	if codeOf(err) == "WRONGTYPE" {
		return Meta{}, nil
	}
	_, version, _ := strings.Cut(fields["version"], ":")
	return Meta{Exists: fields["opts.maxLenEvents"] != "", Version: version, IsPaused: fields["paused"] != ""}, err
}

// Counts reads them with the rights of a reader, so a job that moves meanwhile may be counted twice or not at all.
func (q Queue) Counts(ctx context.Context) (library.Counts, error) {
	return countsOf(redis.Ints(q.server.doAll(ctx, q.countCommands()...)))
}

// ExactCounts reads them in one transaction.
func (q Queue) ExactCounts(ctx context.Context) (library.Counts, error) {
	transaction := slices.Concat([]command{newCommand("MULTI")}, q.countCommands(), []command{newCommand("EXEC")})
	replies, err := q.server.doAll(ctx, transaction...)
	if err != nil {
		return library.Counts{}, err
	}
	return countsOf(redis.Ints(replies[len(replies)-1], nil))
}

func (q Queue) countCommands() (commands []command) {
	for _, list := range lists {
		commands = append(commands, newCommand("LLEN", q.base+list))
	}
	for _, set := range sets {
		commands = append(commands, newCommand("ZCARD", q.base+set))
	}
	return commands
}

// countsOf takes the replies to countCommands.
func countsOf(sizes []int, err error) (library.Counts, error) {
	if err != nil {
		return library.Counts{}, err
	}
	keys := slices.Concat(lists, sets)
	if len(sizes) != len(keys) {
		return library.Counts{}, fmt.Errorf("the server gave %d counts for %d keys", len(sizes), len(keys))
	}
	of := func(key string) int { return sizes[slices.Index(keys, key)] }
	return library.Counts{
		Waiting: of("wait") + of("paused") + of("prioritized"),
		Active:  of("active"), Delayed: of("delayed"), Completed: of("completed"), Failed: of("failed"),
	}, nil
}

// CountDue counts the delayed jobs whose time has come. Only a worker moves them to the waiting ones.
func (q Queue) CountDue(ctx context.Context, now time.Time) (int, error) {
	// A score has the time in milliseconds, and 12 bits below it that keep jobs of one time in order.
	score := now.UnixMilli() << 12
	return redis.Int(q.server.do(ctx, newCommand("ZCOUNT", q.base+"delayed", "0", fmt.Sprint(score))))
}

// FailedIDs lists the failed set.
func (q Queue) FailedIDs(ctx context.Context) ([]string, error) {
	return redis.Strings(q.server.do(ctx, newCommand("ZRANGE", q.base+"failed", "0", "-1")))
}

// Job reads a job's counters, and the reason of its last failure. It leaves the number to the caller.
func (q Queue) Job(ctx context.Context, id string) (job library.Job, _ error) {
	fields, err := redis.Values(q.server.do(ctx, newCommand("HMGET", q.base+id, "atm", "ats", "stc", "failedReason")))
	if err == nil {
		_, err = redis.Scan(fields, &job.AttemptsMade, &job.AttemptsStarted, &job.StalledCounter, &job.FailedReason)
	}
	return job, err
}

// OldestActive lists the ids of the jobs that have been active longest.
func (q Queue) OldestActive(ctx context.Context) ([]string, error) {
	return redis.Strings(q.server.do(ctx, newCommand("LRANGE", q.base+"active", fmt.Sprint(-batchSize), "-1")))
}

// CountUnlocked counts those of the jobs that have no lock, and are still active after that was seen.
func (q Queue) CountUnlocked(ctx context.Context, ids []string) (unlocked int, _ error) {
	var commands []command
	for _, id := range ids {
		commands = append(commands, newCommand("EXISTS", q.base+id+":lock"))
	}
	locks, err := redis.Ints(q.server.doAll(ctx, commands...))
	if err != nil || !slices.Contains(locks, 0) {
		return 0, err
	}
	stillActive, err := q.OldestActive(ctx)
	for i, lock := range locks {
		if lock == 0 && slices.Contains(stillActive, ids[i]) {
			unlocked++
		}
	}
	return unlocked, err
}

// Remove deletes a queue that no worker or producer uses. It goes by the queue's own lists, since
// a search would go through every key of the user's database.
func (q Queue) Remove(ctx context.Context) error {
	for _, key := range slices.Concat(lists, sets) {
		listing := "ZRANGE"
		if slices.Contains(lists, key) {
			listing = "LRANGE"
		}
		ids, err := redis.Strings(q.server.do(ctx, newCommand(listing, q.base+key, "0", "-1")))
		if err != nil {
			return err
		}
		var ends []string
		for _, id := range ids {
			ends = append(ends, id, id+":lock")
		}
		if err := q.delete(ctx, append(ends, key)); err != nil {
			return err
		}
	}
	return q.delete(ctx, otherKeys)
}

// delete takes the ends of the keys.
func (q Queue) delete(ctx context.Context, ends []string) error {
	for batch := range slices.Chunk(ends, batchSize) {
		keys := make([]string, len(batch))
		for i, end := range batch {
			keys[i] = q.base + end
		}
		if _, err := q.server.do(ctx, newCommand("DEL", keys...)); err != nil {
			return err
		}
	}
	return nil
}
