// Package fault words the error that broke off an experiment or a check.
package fault

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"

	"ackscope/brokers"
)

// ErrNoAnswer marks a request that timed out.
var ErrNoAnswer = errors.New("no answer")

// lossDetector is a driver whose client has errors of its own for a connection that is gone.
type lossDetector interface {
	IsConnectionLost(err error) bool
}

// causeAdviser is a driver that may know a likelier cause of a fault than the network.
type causeAdviser interface {
	// LikelyCause is empty if it does not.
	LikelyCause() string
}

// Denial is the right that the broker has denied, where it says so apart from any request.
func Denial(driver brokers.Driver) error {
	if denier, denies := brokers.As[brokers.Denier](driver); denies {
		return denier.Denial()
	}
	return nil
}

// Explain puts a client's error into a user's words.
func Explain(driver brokers.Driver, err error) error {
	err = cmp.Or(Denial(driver), err)
	if errors.Is(err, brokers.ErrInvalid) || errors.Is(err, brokers.ErrUnsupported) || errors.Is(err, brokers.ErrDenied) {
		return err
	}
	product := driver.Broker().Product
	if adviser, advises := brokers.As[causeAdviser](driver); advises && adviser.LikelyCause() != "" {
		return fmt.Errorf("the run on %s broke off: %w; %s", product, err, adviser.LikelyCause())
	}
	if isConnectionLost(driver, err) {
		return fmt.Errorf("lost the connection to %s in the middle of the run; the client says: %w", product, err)
	}
	return fmt.Errorf("the run on %s broke off: %w", product, err)
}

// isConnectionLost is false of an error that the broker itself has sent.
func isConnectionLost(driver brokers.Driver, err error) bool {
	if errors.Is(err, ErrNoAnswer) || errors.Is(err, io.EOF) || errors.As(err, new(net.Error)) {
		return true
	}
	detector, detects := brokers.As[lossDetector](driver)
	return detects && detector.IsConnectionLost(err)
}
