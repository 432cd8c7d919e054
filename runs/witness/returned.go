package witness

// generation is how many returned messages are remembered at the least. Most that stay away never come back.
const generation = 25_000

// returned holds the messages that have failed, by key. Several may share one, as equal bodies do, and come back in order.
type returned struct {
	newer, older map[string][]*message
	count        int // in newer
}

func (r *returned) put(m *message) {
	if r.newer == nil || r.count >= generation {
		r.newer, r.older, r.count = map[string][]*message{}, r.newer, 0
	}
	r.newer[m.key] = append(r.newer[m.key], m)
	r.count++
}

func (r *returned) peek(key string) *message {
	for _, waiting := range [][]*message{r.older[key], r.newer[key]} {
		if len(waiting) > 0 {
			return waiting[0]
		}
	}
	return nil
}

func (r *returned) take(key string) *message {
	m, from := r.peek(key), r.older
	if m == nil {
		return nil
	}
	if len(from[key]) == 0 {
		from = r.newer
		r.count--
	}
	if from[key] = from[key][1:]; len(from[key]) == 0 {
		delete(from, key)
	}
	return m
}
