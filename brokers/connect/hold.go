package connect

import (
	"context"
	"errors"
	"fmt"

	"ackscope/brokers"
	"ackscope/runs"
)

// hold is a driver with what must outlast or follow it: its page in the ledger, and its embedded broker.
type hold struct {
	brokers.Driver
	setup  brokers.Setup
	at     brokers.Endpoint
	server brokers.Server // nil unless it is embedded
	ledger ledger
	page   *page // nil until Create, and where nothing could be left behind
}

// Unwrap gives the driver whose optional interfaces this one would hide.
func (h *hold) Unwrap() brokers.Driver { return h.Driver }

func (h *hold) Create(ctx context.Context, spec brokers.Spec) (err error) {
	entry := Leftover{Run: spec.Name, Setup: h.setup.Name, Source: h.at.Source}
	if h.server == nil {
		entry.Address, entry.Resources = h.at.String(), h.setup.Creates(spec)
	} else if store, stores := h.server.(interface{ Folder() string }); stores {
		entry.Resources = []brokers.Resource{{Kind: kindFolder, Name: store.Folder()}}
	}
	// A home that is read-only is no reason to refuse a broker of our own.
	if h.page, err = h.ledger.write(entry); err != nil && h.at.Source == runs.Remote {
		return brokers.Invalid("cannot note what the run will create, so it creates nothing: %w; set XDG_STATE_HOME to a writable folder", err)
	}
	return h.Driver.Create(ctx, spec)
}

func (h *hold) Close(ctx context.Context) error {
	err := h.Driver.Close(ctx)
	if h.server != nil {
		err = errors.Join(err, h.server.Close())
	}
	if h.page == nil {
		return err
	}
	if err != nil {
		h.page.release()
		return fmt.Errorf("%w; when the broker can be reached, `ackscope clean` with the same flags removes what is left", err)
	}
	return h.page.erase()
}
