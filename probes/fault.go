package probes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
)

// fault is an abort by something that went wrong, as against the budget or the user.
type fault struct{ error }

func (f fault) Unwrap() error { return f.error }

func (e *engine) denial() error {
	if denier, denies := brokers.As[brokers.Denier](e.driver); denies {
		return denier.Denial()
	}
	return nil
}

// explainFault puts a client's error into a user's words.
func (e *engine) explainFault(err error) error {
	err = cmp.Or(e.denial(), err)
	if errors.Is(err, brokers.ErrInvalid) || errors.Is(err, brokers.ErrUnsupported) || errors.Is(err, brokers.ErrDenied) || e.budget == nil {
		return err
	}
	return fmt.Errorf("lost %s in the middle of the run; the client says: %w", e.plan.setup.Product, err)
}

// watchForSilence is for a publish, which may take as long as it likes while confirmations keep coming.
func (e *engine) watchForSilence() (end func()) {
	var watcher sync.WaitGroup
	ended := make(chan struct{})
	watcher.Go(func() {
		for seen := -1; seen != len(e.journal.Since(0)); {
			seen = len(e.journal.Since(0))
			select {
			case <-ended:
				return
			case <-time.After(callTimeout):
			}
		}
		e.abort(fault{fmt.Errorf("it confirmed no message for %s; it may have stalled, or have a disk or memory alarm", callTimeout)})
	})
	return func() {
		close(ended)
		watcher.Wait()
	}
}

// doubtAcks is for a broker that was lost and confirms no ack. Those since it last answered may never have arrived.
// It sends a consumer no more than in-flight at a time, so any before the last so many did.
func (e *engine) doubtAcks() {
	if !e.plan.setup.BlindAcks {
		return
	}
	doubts := map[string]int{} // by consumer
	e.tally.CatchUp(e.journal)
	for _, ack := range slices.Backward(e.journal.Since(0)) {
		if ack.At() < e.lastAnswered {
			return
		}
		if ack.Kind != runs.KindAck || doubts[ack.Consumer] == e.plan.settings.InFlight {
			continue
		}
		if doubts[ack.Consumer]++; e.tally.Fate(e.tally.Pass().Readers[0], ack.Message.N) == runs.Handled {
			ack.Kind, ack.Text = runs.KindUnconfirmed, fmt.Sprintf("the ack of #%d may not have arrived", ack.Message.N)
			e.journal.Record(ack)
		}
	}
}

// cleanUp removes the run from the broker. A consumer that cannot leave politely matters only if something
// is then left behind, which the driver reports. After a fault the broker is probably gone, and gets less time.
func (e *engine) cleanUp(ctx context.Context) error {
	e.journal = runs.NewJournal() // the run's own has ended
	if e.tally.Ended == runs.Errored {
		e.patience = lostPatience
	}
	_ = e.detach(ctx, e.members, "", "")
	if err := e.call(ctx, e.driver.Close); err != nil {
		return fmt.Errorf("could not clean up: %w", err)
	}
	return nil
}
