package kafka

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// standing is what the client's own goroutines learn of a member's place in the group.
type standing struct {
	mu         sync.Mutex
	joined     bool
	positioned bool // whether it knows where to read its partitions from
	partitions []int32
	term       int // counts the rebalances that took its partitions away
	rejected   error
}

func (s *standing) assign(partitions []int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.joined, s.partitions = true, slices.Sorted(slices.Values(partitions))
}

func (s *standing) position() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.positioned = true
}

func (s *standing) revoke(context.Context, *kgo.Client, map[string][]int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.joined, s.positioned, s.partitions = false, false, nil
	s.term++
}

func (s *standing) holds(partitions []int32) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Equal(s.partitions, partitions) && (s.positioned || len(partitions) == 0)
}

func (s *standing) isJoining() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.joined
}

func (s *standing) currentTerm() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.term
}

// OnGroupManageError is a hook of the client, which would otherwise try a rejected join for ever.
func (s *standing) OnGroupManageError(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if errors.Is(err, kerr.InvalidSessionTimeout) {
		s.rejected = err
	}
}

func (s *standing) rejection() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rejected
}
