package connect

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
)

const (
	// redials allows for a fault that also hits the connection which is made to clean up after it.
	redials     = 3
	redialPause = 300 * time.Millisecond
	// firstTryShare is the part of the time that the run's own connection gets, one in so many.
	firstTryShare = 3
)

// hold is a driver with what must outlast or follow it: its page in the ledger, and its embedded broker.
type hold struct {
	brokers.Driver
	setup   brokers.Setup
	remover brokers.Setup // dialled afresh if the driver cannot clean up
	at      brokers.Endpoint
	server  brokers.Server // nil unless it is embedded
	ledger  ledger
	created []brokers.Resource // all that the run may have made on a broker that outlasts it
	page    *page              // nil until Create, and where nothing could be left behind
}

// Unwrap gives the driver whose optional interfaces this one would hide.
func (h *hold) Unwrap() brokers.Driver { return h.Driver }

func (h *hold) Create(ctx context.Context, spec brokers.Spec) (err error) {
	entry := Leftover{Run: spec.Name, Setup: h.setup.Name, Source: h.at.Source}
	if h.server == nil {
		entry.Address, entry.Resources = h.at.String(), h.setup.Creates(spec)
		h.created = entry.Resources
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
	err := h.closeDriver(ctx)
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

// closeDriver dials again if the run's own connection cannot remove what it made. A connection
// that was reset, or that has gone silent, says nothing about whether the broker can be reached.
func (h *hold) closeDriver(ctx context.Context) error {
	if len(h.created) == 0 {
		return h.Driver.Close(ctx)
	}
	firstTry, cancel := shareOf(ctx)
	err := h.Driver.Close(firstTry)
	cancel()
	if errors.Is(err, brokers.ErrDenied) {
		return err
	}
	for try := 0; try < redials && err != nil && ctx.Err() == nil; try++ {
		time.Sleep(time.Duration(try) * redialPause)
		err = h.removeAfresh(ctx)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("the broker does not answer")
	}
	return err
}

func shareOf(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, has := ctx.Deadline()
	if !has {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Until(deadline)/firstTryShare)
}

func (h *hold) removeAfresh(ctx context.Context) error {
	driver, err := h.remover.Dial(ctx, h.at)
	if err != nil {
		return err
	}
	return removeWith(ctx, driver, h.created)
}

// removeWith uses a driver that has created nothing, and closes it. Once all is removed, a failure to disconnect costs nothing.
func removeWith(ctx context.Context, driver brokers.Driver, resources []brokers.Resource) error {
	defer func() { _ = driver.Close(ctx) }()
	remover, removes := brokers.As[brokers.Remover](driver)
	if !removes {
		return nil
	}
	return remover.Remove(ctx, resources)
}
