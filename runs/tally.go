package runs

import (
	"slices"
	"time"
)

// The size of the largest run that ackscope starts or opens.
const (
	MaxMessages   = 1_000_000
	MaxConsumers  = 256
	MaxPartitions = 256
)

// keptNotices is the least number of recent notices, and of alerts, that a tally keeps.
const keptNotices = 200

// Tally is the state that a run's events add up to. The live screen and the result both come from it.
// The zero value is ready for the first event. It is not safe for concurrent use: each viewer has its own.
type Tally struct {
	Plan      Plan
	Step      string        // what the engine is busy with
	Begun     bool          // whether the run's time budget has started
	Began     time.Duration // when it started
	Now       time.Duration // the time of the latest event
	Ended     Ending        // empty while the run goes on
	EndedBy   string        // set if a limit other than the time budget ended the run
	Published int           // how many distinct messages the broker has confirmed
	Consumers []*Consumer   // of all readers, in the order in which they first joined
	Batches   []Batch       // the producer's batches
	Notices   []string      // what the broker recently said or did
	Failures  Rate          // the recent failed attempts of all consumers
	Refused   []Refusal     // the readers that the broker would not create
	Alerts    []string      // what consumers said when they paused a partition
	Warnings  []Warning     // the withdrawn ones included
	Terms     string        // a watched queue's type, limit and dead-letter target
	Sight     Sight         // what a watch could see
	Judgement *Judgement    // a check's verdict, once it has one
	Fixed     bool          // whether the handler has been repaired, and stopped failing

	poison          []int            // the messages that are set to fail, besides Plan.FailOn
	applied         int              // how many events it has seen
	placements      paged[Placement] // indexed by the message's number minus Plan.FirstMessage
	removalEvidence map[int]string   // by message, for each that storage has lost
	lastPublished   map[string]int   // the latest message of each key; kept only if the plan has tables
	passes          []*Pass          // the last is under way
	resetRefused    string           // the broker's answer, if it refused a rewind
	policy          *Policy          // nil unless the broker was asked for it
}

// Fold applies events to a new tally.
func Fold(events []Event) *Tally { return EventList{plain: events}.Fold() }

// Applied counts the events that the tally has seen.
func (t *Tally) Applied() int { return t.applied }

// CatchUp applies the events of source that this tally has not seen.
func (t *Tally) CatchUp(source Source) {
	t.applyAll(eventsFrom(source, t.applied))
}

func (t *Tally) applyAll(events EventList) {
	for _, e := range events.All() {
		t.Apply(e)
	}
}

// Apply updates the tally with the next event. An event of a kind that it does not know, or about a
// message or a consumer that the run does not have, only moves the clock.
func (t *Tally) Apply(e Event) {
	t.applied++
	t.Now = e.At()
	if e.Kind == KindSeen {
		t.applySeen(e) // it adds its message to the plan, so it comes before the test below
	}
	if e.Message.Set && !t.Plan.has(e.Message.N) {
		return
	}
	switch e.Kind {
	case KindPlan:
		t.applyPlan(e.Plan)
	case KindPoison:
		t.applyPoison(e)
	case KindStep:
		t.Step = e.Text
	case KindBegin:
		t.Begun = true
		t.Began = e.At()
	case KindPass:
		t.startPass(e)
	case KindPublish:
		t.applyPublish(e)
	case KindBatch:
		t.Batches = append(t.Batches, Batch{Partition: e.Partition, Count: e.Count})
	case KindRemoved:
		t.applyRemoval(e)
	case KindFix:
		t.Fixed = true
		t.addNoteToEveryConsumer(e.At(), e.Text)
	case KindGauge:
		t.Pass().setGauge(Gauge{Reader: e.Reader, Name: e.Name, Value: e.Value.N})
	case KindNotice:
		t.addNotice(e.Text)
	case KindPolicy:
		t.policy = &Policy{Name: e.Name, Definition: e.Headers}
		if e.Name != "" {
			t.addNotice("policy " + e.Name)
		}
	case KindRefused:
		t.applyRefusal(e)
	case KindWarning:
		t.applyWarning(e)
	case KindTerms:
		t.Terms = e.Text
	case KindGap, KindBlind, KindSight:
		t.Sight.apply(e)
	case KindJudgement:
		t.Judgement = &Judgement{Verdict: e.Name, Finding: e.Finding, Reason: e.Text}
	case KindEnd:
		t.Ended = e.Ended
		t.EndedBy = e.Name
	case KindReader, KindPosition, KindVerdict, KindAudit, KindRewound:
		t.applyToReader(e)
	case KindJoin, KindAssign, KindLeave, KindPause, KindResume, KindStatus,
		KindDeliver, KindAck, KindFail, KindRepeat, KindUnconfirmed, KindTotals:
		t.applyToConsumer(e)
	}
}

// applyRefusal notes that the broker refused a rewind or a new reader. A reader that is refused again for
// the same reason is noted only once.
func (t *Tally) applyRefusal(e Event) {
	if e.Name != RefusedReader {
		t.resetRefused = e.Text
		t.addNotice("rewind refused: " + e.Text)
		return
	}
	refusal := Refusal{Reader: e.Reader, Reason: e.Text}
	if !slices.Contains(t.Refused, refusal) {
		t.Refused = append(t.Refused, refusal)
		t.addNotice(e.Reader + " refused: " + e.Text)
	}
}

func (t *Tally) addNotice(text string) {
	t.Notices = appendRecent(t.Notices, text, keptNotices)
}
