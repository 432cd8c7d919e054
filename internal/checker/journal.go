package checker

import "maps"

// journal is what the events of a run's first pass say, read in the plainest way.
type journal struct {
	plan      plan
	published map[int]int // the partition, by message
	removed   map[int]bool
	readers   []*reader
	notices   []string
	// cutPublishing is true if the run ended in the middle of a publish.
	cutPublishing bool
	stops         int // how often consumers were stopped together
	lastMicros    int64
}

type reader struct {
	name       string
	acks       map[int]int // less those that the broker did not take
	deliveries map[int]int
	verdicts   map[int]string
	// afterVerdict gives the fate of each message that was delivered after it had one.
	afterVerdict map[int]string
	gauges       map[string]int // at its last audit
	position     int            // likewise, in partition 0
	audited      bool

	// unclaimed holds the messages that came while it had no consumer and had never committed in their partition.
	unclaimed map[int]bool
	attached  map[string]bool
	committed map[int]bool // by partition
	readings  map[string]int
}

func readJournal(events []event) *journal {
	j := &journal{published: map[int]int{}, removed: map[int]bool{}}
	byConsumer, shared, lastStep := map[string]*reader{}, map[string]int{}, ""
	for i, e := range events {
		if e.Kind == "pass" {
			break
		}
		r := j.reader(e.Reader)
		if e.Kind == "join" {
			byConsumer[e.Consumer] = r
		}
		if e.Consumer != "" {
			r = byConsumer[e.Consumer]
		}
		switch {
		case e.Kind == "plan":
			j.plan = *e.Plan
		case e.Kind == "step":
			j.cutPublishing = lastStep == "publishing" && e.Text == "reading the evidence"
			lastStep = e.Text
		case e.Kind == "reader":
			j.addReader(e.Reader)
		case e.Kind == "publish":
			j.publish(e)
		case e.Kind == "removed":
			j.removed[*e.Message] = true
		case e.Kind == "notice":
			j.notices = append(j.notices, e.Text)
		case e.Kind == "gauge" && r == nil:
			shared[e.Name] = e.Value
		case r != nil:
			r.apply(e, j, shared)
		}
		if isStop(e) && !isStop(previousPresence(events[:i])) {
			j.stops++
		}
	}
	if len(events) > 0 {
		j.lastMicros = events[len(events)-1].Micros
	}
	return j
}

func isStop(e event) bool { return e.Kind == "leave" && e.Name == "away" }

// previousPresence is the latest join or leave.
func previousPresence(events []event) (latest event) {
	for _, e := range events {
		if e.Kind == "join" || e.Kind == "leave" {
			latest = e
		}
	}
	return latest
}

func (j *journal) reader(name string) *reader {
	for _, r := range j.readers {
		if r.name == name {
			return r
		}
	}
	return nil
}

func (j *journal) addReader(name string) {
	r := &reader{
		name: name, acks: map[int]int{}, deliveries: map[int]int{}, verdicts: map[int]string{}, afterVerdict: map[int]string{},
		unclaimed: map[int]bool{}, attached: map[string]bool{}, committed: map[int]bool{}, readings: map[string]int{},
	}
	for message := range j.published {
		r.unclaimed[message] = true
	}
	j.readers = append(j.readers, r)
}

func (j *journal) publish(e event) {
	j.published[*e.Message] = e.Partition
	for _, r := range j.readers {
		r.unclaimed[*e.Message] = len(r.attached) == 0 && !r.committed[e.Partition]
	}
}

func (r *reader) apply(e event, j *journal, shared map[string]int) {
	switch e.Kind {
	case "join":
		r.attached[e.Consumer] = true
	case "leave":
		delete(r.attached, e.Consumer)
	case "deliver", "repeat":
		r.deliveries[*e.Message]++
		if e.Kind == "repeat" {
			r.deliveries[*e.Message] += e.Count - 1
		}
		if fate := r.verdicts[*e.Message]; fate != "" {
			r.afterVerdict[*e.Message] = fate
		}
	case "ack":
		r.acks[*e.Message]++
		r.committed[j.published[*e.Message]] = true
	case "fail":
		if e.Verb == "skip" || e.Verb == "set-aside" {
			r.committed[j.published[*e.Message]] = true
		}
	case "unconfirmed":
		r.acks[*e.Message]--
	case "verdict":
		r.verdicts[*e.Message] = e.Fate
	case "gauge":
		r.readings[e.Name] = e.Value
	case "position":
		r.readings["position"] = e.Offset
	case "audit":
		r.audited, r.position, r.gauges = true, r.readings["position"], map[string]int{}
		maps.Copy(r.gauges, shared)
		maps.Copy(r.gauges, r.readings)
	}
}
