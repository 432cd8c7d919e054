package connect

import (
	"context"
	"errors"
	"slices"
	"strings"

	"ackscope/brokers"
)

// Products names those whose consumers can be watched, as their flags do.
func (c *Connector) Products() (names []string) {
	for _, s := range c.selections {
		if s.product.Watch != nil {
			names = append(names, s.product.Key())
		}
	}
	return names
}

// Watch reaches a product's broker, only to look at it.
func (c *Connector) Watch(ctx context.Context, name string) (brokers.Watcher, error) {
	i := slices.IndexFunc(c.selections, func(s *selection) bool {
		return s.product.Watch != nil && s.product.Key() == strings.ToLower(name)
	})
	if i < 0 {
		return nil, brokers.Invalid("unknown broker %q; the brokers are %s", name, strings.Join(c.Products(), ", "))
	}
	s := c.selections[i]
	at, err := s.watchedEndpoint()
	if err != nil {
		return nil, err
	}
	watcher, err := s.product.Watch.Dial(ctx, at)
	switch {
	case err == nil:
		return watcher, nil
	case s.product.Watch.Locate != nil:
		return nil, err // it is about the watch's own address, and says so
	}
	return nil, s.explainDial(at, err)
}

// watchedEndpoint is sharedEndpoint, unless the product is watched at another address.
func (s *selection) watchedEndpoint() (brokers.Endpoint, error) {
	forRuns, err := s.sharedEndpoint()
	locate := s.product.Watch.Locate
	if locate == nil || (err != nil && !errors.Is(err, brokers.ErrUnnamed)) {
		return forRuns, err
	}
	node, _ := s.labNode()
	if at := locate(forRuns, s.allFlags(), node); at != (brokers.Endpoint{}) {
		return at, nil
	}
	return forRuns, err
}

// sharedEndpoint gives the product's chosen broker, which must be one that other programs can be using.
// An embedded one is not, so it gives ErrUnnamed.
func (s *selection) sharedEndpoint() (brokers.Endpoint, error) {
	chosen, err := s.chosen(brokers.Setup{})
	if err == nil && chosen.isEmbedded() {
		return brokers.Endpoint{}, brokers.Unnamed(
			"no %s is named; name the one that your consumers use with --%s", s.product.Name, s.product.Flag())
	}
	return chosen.at, err
}

// Tap listens for the user's consumers, to pass them on to a broker of a product that has a tap.
func (c *Connector) Tap(ctx context.Context, options brokers.TapOptions) (brokers.Tap, error) {
	s := c.selectionToTap(options.Product)
	if s == nil {
		return nil, brokers.Unsupported("there is no tap for %q", options.Product)
	}
	at, err := s.sharedEndpoint()
	if err != nil {
		return nil, err
	}
	tap, err := s.product.Tap.Open(ctx, at, options)
	if err != nil && !errors.Is(err, brokers.ErrInvalid) {
		return nil, s.explainDial(at, err)
	}
	return tap, err
}

// selectionToTap is that of the product with that key or, for none, of the default one. It is nil if that has no tap.
func (c *Connector) selectionToTap(key string) *selection {
	for _, s := range c.selections {
		if tap := s.product.Tap; tap != nil && (s.product.Key() == key || (key == "" && tap.IsDefault)) {
			return s
		}
	}
	return nil
}
