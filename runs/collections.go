package runs

import "slices"

// itemAt returns items[i], or the zero value where there is none.
func itemAt[T any](items []T, i int) (item T) {
	if i >= 0 && i < len(items) {
		item = items[i]
	}
	return item
}

// growTo extends items to hold index i and returns that element.
func growTo[T any](items *[]T, i int) *T {
	if missing := i + 1 - len(*items); missing > 0 {
		*items = append(*items, make([]T, missing)...)
	}
	return &(*items)[i]
}

// appendRecent appends item and, now and then, forgets all but the last keep.
func appendRecent[T any](items []T, item T, keep int) []T {
	if len(items) >= 2*keep {
		items = slices.Delete(items, 0, len(items)-keep)
	}
	return append(items, item)
}

// put sets an entry of a map that stays nil until it has one.
func put[M ~map[K]V, K comparable, V any](entries *M, key K, value V) {
	if *entries == nil {
		*entries = M{}
	}
	(*entries)[key] = value
}
