package decoder

import (
	"math"
	"time"

	"ackscope/brokers/rabbitmq/internal/wire"
)

// maxDeathCount bounds the count of one x-death entry, so that the sum of them all cannot overflow.
const maxDeathCount = 1 << 24

// readBrokerHeaders takes the headers that RabbitMQ sets, and no others, since an application's may hold anything.
func (m *incoming) readBrokerHeaders(headers wire.Table) {
	for _, entry := range headers {
		switch entry.Name {
		case "x-acquired-count", "x-delivery-count":
			if count, isNumber := entry.Number(); isNumber {
				m.noteEarlierAttempts(entry.Name, count)
			}
		case "x-first-death-reason", "x-first-death-queue":
			text, _ := entry.Text()
			m.particulars().Headers[entry.Name] = text
		case "x-death":
			m.readDeaths(entry.Tables())
		}
	}
}

// noteEarlierAttempts keeps a counter of the message's earlier deliveries, unless its value makes no sense.
func (m *incoming) noteEarlierAttempts(counter string, count int64) {
	if count <= 0 || count >= math.MaxInt32 {
		return
	}
	m.particulars().Counters[counter] = int(count)
	m.Attempt = max(m.Attempt, int(count)+1)
}

// readDeaths counts the rounds of a dead letter that has been routed back to its queue. Such a message is
// not marked as redelivered, and on a classic queue x-death has the only count of its attempts.
func (m *incoming) readDeaths(deaths []wire.Table) {
	var rounds int64
	for _, table := range deaths {
		entry := readDeath(table)
		if entry.queue != m.to.Queue {
			continue
		}
		m.Again = true
		rounds += entry.count
		if entry.count > 0 && !entry.first.IsZero() {
			perRound := time.Since(entry.first) / time.Duration(entry.count)
			m.Away = max(m.Away, perRound)
		}
	}
	m.rounds = int(min(rounds, maxDeathCount))
	m.noteEarlierAttempts("x-death count", rounds)
}

// death is one entry of x-death: how often a message was dead-lettered from one queue for one reason, and when first.
type death struct {
	queue string
	count int64
	first time.Time
}

func readDeath(table wire.Table) death {
	var found death
	for _, entry := range table {
		switch entry.Name {
		case "queue":
			found.queue, _ = entry.Text()
		case "count":
			count, _ := entry.Number()
			found.count = min(max(count, 0), maxDeathCount)
		case "time":
			found.first, _ = entry.Time()
		}
	}
	return found
}
