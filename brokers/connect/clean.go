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
	kindFolder    = "folder"
	removeTimeout = 30 * time.Second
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
	return c.eachLeftover(func(_ *Leftover, p *page) { p.release() })
}

// Clean removes the leftovers from the brokers that the user has named, and from the lab.
func (c *Connector) Clean(ctx context.Context) ([]Leftover, error) {
	unreachable := map[string]error{} // so that a broker that is down is waited for once
	return c.eachLeftover(func(left *Leftover, p *page) {
		if left.Err = cmp.Or(left.Err, ctx.Err(), unreachable[left.Address]); left.Err == nil {
			left.Err = c.remove(ctx, *left, unreachable)
		}
		if left.Err == nil {
			left.Err = p.erase()
		}
		p.release()
	})
}

func (c *Connector) eachLeftover(visit func(*Leftover, *page)) (all []Leftover, _ error) {
	names, err := c.ledger.runs()
	for _, name := range names {
		p, err := c.ledger.take(name)
		if err != nil {
			return all, err
		}
		if p == nil {
			continue
		}
		left := Leftover{Run: name}
		data, err := os.ReadFile(p.path)
		// A page that is gone or empty is that of a run that has just ended, or that never got to create anything.
		if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
			_ = p.erase()
			continue
		}
		if err != nil || json.Unmarshal(data, &left) != nil || left.Run != name || slices.ContainsFunc(left.Resources, left.isForeign) {
			left = Leftover{Run: name, Err: fmt.Errorf("its page %s is damaged; remove by hand what has %s in its name, and then that file", p.path, name)}
		}
		visit(&left, p)
		all = append(all, left)
	}
	return all, err
}

// isForeign keeps a damaged page from costing anything that is not the run's. Its name ends in a random id.
func (l *Leftover) isForeign(r brokers.Resource) bool {
	const idLength = 10
	if r.Kind == kindFolder {
		return !strings.HasPrefix(filepath.Base(r.Name), "ackscope-")
	}
	return len(l.Run) < idLength || !strings.Contains(cmp.Or(r.Of, r.Name), l.Run[len(l.Run)-idLength:])
}

func (c *Connector) remove(ctx context.Context, left Leftover, unreachable map[string]error) error {
	if len(left.Resources) == 1 && left.Resources[0].Kind == kindFolder {
		return os.RemoveAll(left.Resources[0].Name)
	}
	i := slices.IndexFunc(c.Setups(), func(s brokers.Setup) bool { return s.Name == left.Setup })
	if i < 0 {
		return fmt.Errorf("this ackscope has no setup %q; clean up with the release that made the run", left.Setup)
	}
	setup := c.Setups()[i]
	p := c.productOf(setup)
	if _, err := p.chosen(setup); errors.Is(err, brokers.ErrInvalid) {
		return err
	}
	targets := slices.DeleteFunc(p.targets(setup), func(t target) bool { return t.start != nil || !isSameBroker(t.at, left.Address) })
	switch {
	case len(targets) == 0 && left.Source == runs.Lab:
		return nil // that lab is down, and its data went with it
	case len(targets) == 0:
		return fmt.Errorf("nothing is dialled that you do not name; name that broker, with its login, as you did for the run (--%s)", p.flag())
	}
	ctx, cancel := context.WithTimeout(ctx, removeTimeout)
	defer cancel()
	driver, err := c.connect(ctx, p.remover(), targets[0])
	if err != nil {
		unreachable[left.Address] = err
		return err
	}
	return removeWith(ctx, driver, left.Resources)
}

// isSameBroker takes two lists of addresses for one cluster if they share one.
func isSameBroker(at brokers.Endpoint, address string) bool {
	return slices.ContainsFunc(strings.Split(at.String(), ","), func(one string) bool { return slices.Contains(strings.Split(address, ","), one) })
}
