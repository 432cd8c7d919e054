package connect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
)

const (
	// kindFolder is the resource of an embedded broker that stores its data on disk.
	kindFolder    = "folder"
	removeTimeout = 30 * time.Second
	// runIDLength is that of the random id at the end of a run's name.
	runIDLength = 10
)

// Leftover is what a run may have left behind, as the ledger has it.
type Leftover struct {
	Run       string             `json:"run"`
	Setup     string             `json:"setup"`
	Source    runs.Origin        `json:"source"`
	Address   string             `json:"address,omitempty"` // with no login
	Resources []brokers.Resource `json:"resources"`

	// Err says why it is still there, after Clean.
	Err error `json:"-"`
}

// Leftovers lists what runs that are no longer alive have left.
func (c *Connector) Leftovers() ([]Leftover, error) {
	return c.eachLeftover(func(*Leftover, *ledgerEntry) {})
}

// Clean removes the leftovers from the brokers that the user has named, and from the lab.
// It returns them all, each with an Err if it is still there.
func (c *Connector) Clean(ctx context.Context) ([]Leftover, error) {
	// unreachable holds the error of each address that is down, so that it is waited for only once.
	unreachable := map[string]error{}
	return c.eachLeftover(func(left *Leftover, entry *ledgerEntry) {
		left.Err = cmp.Or(left.Err, ctx.Err(), unreachable[left.Address])
		if left.Err == nil {
			left.Err = c.remove(ctx, *left, unreachable)
		}
		if left.Err == nil {
			left.Err = entry.erase()
		}
	})
}

// eachLeftover visits the ledger entry of each dead run while it holds the entry's lock.
func (c *Connector) eachLeftover(visit func(*Leftover, *ledgerEntry)) (all []Leftover, _ error) {
	names, listErr := c.ledger.runs()
	for _, name := range names {
		entry, err := c.ledger.lock(name)
		if err != nil {
			return all, err
		}
		if entry == nil {
			continue // the run is alive
		}
		left, found := readLeftover(name, entry.path)
		if !found {
			_ = entry.erase()
			continue
		}
		visit(&left, entry)
		entry.unlock()
		all = append(all, left)
	}
	return all, listErr
}

// readLeftover reports false for an entry that is gone or empty: its run has just ended, or never got to create
// anything. A damaged entry gives a Leftover with an Err and no resources.
func readLeftover(run, path string) (_ Leftover, found bool) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && len(data) == 0) {
		return Leftover{}, false
	}
	left := Leftover{Run: run}
	if err == nil {
		err = json.Unmarshal(data, &left)
	}
	if err != nil || left.Run != run || slices.ContainsFunc(left.Resources, left.isForeign) {
		err = fmt.Errorf("its entry %s is damaged; remove by hand what has %s in its name, and then that file", path, run)
		return Leftover{Run: run, Err: err}, true
	}
	return left, true
}

// isForeign is true of a resource whose name does not show that it is the run's. It keeps a damaged entry
// from deleting anything else.
func (l *Leftover) isForeign(resource brokers.Resource) bool {
	if resource.Kind == kindFolder {
		return !strings.HasPrefix(filepath.Base(resource.Name), "ackscope-")
	}
	if len(l.Run) < runIDLength {
		return true
	}
	id := l.Run[len(l.Run)-runIDLength:]
	return !strings.Contains(cmp.Or(resource.Of, resource.Name), id)
}

// remove deletes one run's resources. It adds the address to unreachable if it cannot be dialled.
func (c *Connector) remove(ctx context.Context, left Leftover, unreachable map[string]error) error {
	if len(left.Resources) == 1 && left.Resources[0].Kind == kindFolder {
		return os.RemoveAll(left.Resources[0].Name)
	}
	setups := c.Setups()
	// A check of an app has its product's key in the place of a setup.
	i := slices.IndexFunc(setups, func(s brokers.Setup) bool {
		return s.Name == left.Setup || strings.ToLower(s.Product) == left.Setup
	})
	if i < 0 {
		return fmt.Errorf("this ackscope has no setup %q; clean up with the release that made the run", left.Setup)
	}
	s := c.selectionFor(setups[i])
	if _, err := s.chosen(setups[i]); errors.Is(err, brokers.ErrInvalid) {
		return err
	}

	at, found := s.endpointAt(left.Address)
	if !found && left.Source == runs.Lab {
		return nil // that lab is down, and its data went with it
	}
	if !found {
		return fmt.Errorf("nothing is dialled that you do not name; "+
			"name that broker, with its login, as you did for the run (--%s)", s.product.Flag())
	}
	ctx, cancel := context.WithTimeout(ctx, removeTimeout)
	defer cancel()
	driver, err := s.product.DialToClean(ctx, at)
	if err != nil {
		unreachable[left.Address] = s.explainDial(at, err)
		return unreachable[left.Address]
	}
	return removeAndClose(ctx, driver, left.Resources)
}

// endpointAt finds the user's own broker or the lab's, with its login, by an address from the ledger.
// Two lists of addresses count as one cluster if they share an address.
func (s *selection) endpointAt(address string) (_ brokers.Endpoint, found bool) {
	wanted := strings.Split(address, ",")
	for _, available := range s.targets(brokers.Setup{RealOnly: true}) {
		for node := range strings.SplitSeq(available.at.String(), ",") {
			if slices.Contains(wanted, node) {
				return s.withLabManagement(available.at), true
			}
		}
	}
	return brokers.Endpoint{}, false
}
