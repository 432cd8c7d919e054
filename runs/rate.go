package runs

import "time"

const (
	rateBucket  = 250 * time.Millisecond
	rateBuckets = 64
)

// Rate counts recent events in short buckets of time.
type Rate struct {
	buckets [rateBuckets]struct{ number, count int }
}

// addSlice spreads a count over the slice of a loop that ends at at. Put in one
// bucket, slices would beat against the buckets and make a steady loop look jagged.
func (r *Rate) addSlice(at time.Duration, count int) {
	earlier := int(float64(count) * float64(max(sliceLength-at%rateBucket, 0)) / float64(sliceLength))
	r.add(at-sliceLength, earlier)
	r.add(at, count-earlier)
}

func (r *Rate) add(at time.Duration, count int) {
	number := int(max(at, 0) / rateBucket)
	bucket := &r.buckets[number%rateBuckets]
	if bucket.number != number {
		bucket.number, bucket.count = number, 0
	}
	bucket.count += count
}

// History returns the counts of the last n buckets that were complete at now, oldest first.
func (r *Rate) History(now time.Duration, n int) []int {
	counts := make([]int, n)
	for i := range counts {
		number := int(now/rateBucket) - n + i
		if number >= 0 && r.buckets[number%rateBuckets].number == number {
			counts[i] = r.buckets[number%rateBuckets].count
		}
	}
	return counts
}

// PerSecond is the count of the last complete second before now.
func (r *Rate) PerSecond(now time.Duration) int {
	total := 0
	for _, count := range r.History(now, int(time.Second/rateBucket)) {
		total += count
	}
	return total
}
