package connect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"ackscope/brokers"
	"ackscope/brokers/lab"
	"ackscope/internal/hosting"
	"ackscope/runs"
)

// lockRetryInterval is how often a check that waits for another tries the lab's lock.
const lockRetryInterval = 200 * time.Millisecond

// LocateForApp says which broker a check of an app would meet. It starts and dials nothing. Where that would be
// a stand-in, it is the lab's broker, with LabIsDown set.
func (c *Connector) LocateForApp(request hosting.Request) (brokers.Location, error) {
	s, err := c.selectionToHost(request.Product)
	if err != nil {
		return brokers.Location{}, err
	}
	name, key := s.product.Name, s.product.Key()
	choice, _ := s.current()
	chosen, err := s.chosen(brokers.Setup{})
	needsLab := s.product.Lab != nil && (choice == choiceLab || choice == "") && chosen.Source != runs.Lab
	switch {
	case needsLab:
		return brokers.Location{Broker: runs.Broker{Product: name, Source: runs.Lab}, LabIsDown: true}, nil
	case err != nil:
		return brokers.Location{}, err
	case chosen.Source == runs.StandIn:
		return brokers.Location{}, brokers.Invalid("check needs a real %s, since your app may use anything in the "+
			"protocol; leave out --%s embedded, and it starts the lab's", name, key)
	case chosen.Source == runs.Remote && !request.AllowsPublish:
		disposable := choiceEmbedded
		if s.product.Lab != nil {
			disposable = choiceLab
		}
		return brokers.Location{}, brokers.Invalid("check would publish a poison message to your app's own queue at %s, "+
			"where anything else that reads it gets it too, and would leave it there; give --allow-publish if that is "+
			"safe, or --%s %s for a broker that can be thrown away", chosen.at, key, disposable)
	}
	return brokers.Location{Broker: chosen.Broker, Address: chosen.at.String(), Notes: chosen.notes}, nil
}

func (c *Connector) selectionToHost(key string) (*selection, error) {
	i := slices.IndexFunc(c.selections, func(s *selection) bool { return s.product.Key() == key })
	if i < 0 || c.selections[i].product.Apps == nil {
		return nil, brokers.Invalid("an app cannot be checked on %s", key)
	}
	return c.selections[i], nil
}

// HostApp opens the broker that LocateForApp names. The host's Close also stops one that was started for it.
func (c *Connector) HostApp(ctx context.Context, request hosting.Request) (hosting.Host, error) {
	location, err := c.LocateForApp(request)
	if err != nil {
		return nil, err
	}
	s, _ := c.selectionToHost(request.Product)
	h := &trackedHost{connector: c, selection: s, name: request.Name}
	if err := h.open(ctx, location.Broker.Source, request.Progress); err != nil {
		return nil, errors.Join(err, h.release(context.WithoutCancel(ctx), true))
	}
	return h, nil
}

// trackedHost wraps a product's host so that a check leaves nothing behind.
type trackedHost struct {
	hosting.Host
	connector *Connector
	selection *selection
	name      string
	at        brokers.Endpoint

	server     brokers.Server // nil unless the broker is embedded
	labLock    *flock.Flock   // nil unless it is the lab's
	startedLab bool

	mu    sync.Mutex
	entry *ledgerEntry // nil until there is something to remove
}

func (h *trackedHost) open(ctx context.Context, source runs.Origin, progress func(string)) error {
	s := h.selection
	if source == runs.Lab {
		if err := h.enterLab(ctx, progress); err != nil {
			return err
		}
	}
	chosen, err := s.chosen(brokers.Setup{})
	if err != nil {
		return err
	}
	h.at = s.withLabManagement(chosen.at)
	if chosen.isEmbedded() {
		h.server, err = chosen.start()
		if err != nil {
			return fmt.Errorf("starting %s on 127.0.0.1: %w", chosen.Broker, err)
		}
		h.at.Address = h.server.Address()
		if server, stores := h.server.(storingServer); stores {
			h.note([]brokers.Resource{{Kind: kindFolder, Name: server.Folder()}})
		}
	}
	options := hosting.Options{Name: h.name, Disposable: source != runs.Remote, Note: h.note}
	h.Host, err = s.product.Apps.Open(ctx, h.at, options)
	if err != nil {
		return s.explainDial(h.at, err)
	}
	return nil
}

// enterLab takes the lock that keeps the lab's broker up, and starts that if need be. If checks must take turns,
// it waits for its own, and then removes what a killed one has left.
func (h *trackedHost) enterLab(ctx context.Context, progress func(string)) error {
	s := h.selection
	if err := os.MkdirAll(s.lab.StateDir, 0o700); err != nil {
		return fmt.Errorf("%w; set XDG_STATE_HOME to a writable folder", err)
	}
	h.labLock = flock.New(filepath.Join(s.lab.StateDir, s.product.Key()+"-checks.lock"))
	tryLock, lock := h.labLock.TryRLock, h.labLock.TryRLockContext
	if s.product.Apps.SharesNames {
		tryLock, lock = h.labLock.TryLock, h.labLock.TryLockContext
	}
	if locked, _ := tryLock(); !locked {
		progress(fmt.Sprintf("waiting for another check on the lab's %s to end", s.product.Name))
		if _, err := lock(ctx, lockRetryInterval); err != nil {
			return err
		}
	}

	if _, up := s.labNode(); !up {
		progress(fmt.Sprintf("the lab is down, so %s is started for this check; `ackscope lab up %s` spares the wait",
			s.product.Name, s.product.Key()))
		h.startedLab = true
		if _, err := s.lab.Up(ctx, s.product.Key(), lab.Options{Progress: progress}); err != nil {
			return err
		}
	}
	s.choose(choiceLab)
	return h.connector.cleanChecksInLab(ctx, s)
}

// cleanChecksInLab removes what killed checks of apps have left on a product's broker in the lab.
func (c *Connector) cleanChecksInLab(ctx context.Context, s *selection) error {
	_, err := c.eachLeftover(func(left *Leftover, entry *ledgerEntry) {
		if left.Setup == s.product.Key() && left.Source == runs.Lab && c.remove(ctx, *left, map[string]error{}) == nil {
			_ = entry.erase()
		}
	})
	return err
}

// note writes the ledger entry. A home that is read-only is no reason to refuse a broker of our own.
func (h *trackedHost) note(resources []brokers.Resource) {
	h.mu.Lock()
	defer h.mu.Unlock()
	contents := Leftover{Run: h.name, Setup: h.selection.product.Key(), Source: h.at.Source, Resources: resources}
	if h.server == nil {
		contents.Address = h.at.String()
	}
	if h.entry == nil {
		h.entry, _ = h.connector.ledger.add(contents)
	} else {
		_ = h.entry.write(contents)
	}
}

func (h *trackedHost) Close(ctx context.Context) error {
	err := h.Host.Close(ctx)
	if err != nil {
		err = fmt.Errorf("%w; `ackscope clean` removes what is left", err)
	}
	return errors.Join(err, h.release(ctx, err == nil))
}

// release stops a broker that was started for the check, unless another check is using it by now.
func (h *trackedHost) release(ctx context.Context, isClean bool) (err error) {
	if h.server != nil {
		err = h.server.Close()
	}
	if h.entry != nil && isClean {
		err = errors.Join(err, h.entry.erase())
	} else if h.entry != nil {
		h.entry.unlock()
	}
	if h.labLock == nil {
		return err
	}
	defer h.labLock.Close()
	if !h.startedLab {
		return err
	}
	if isAlone, _ := h.labLock.TryLock(); isAlone {
		_, downErr := h.selection.lab.Down(ctx, h.selection.product.Key())
		err = errors.Join(err, downErr)
	}
	return err
}

// withLabManagement gives the lab's broker the address of its HTTP API, which no flag need name.
func (s *selection) withLabManagement(at brokers.Endpoint) brokers.Endpoint {
	if node, up := s.labNode(); up && at.Source == runs.Lab {
		at.Management = node.Management
	}
	return at
}
